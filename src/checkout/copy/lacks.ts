// What the user's checkout has and a private copy does not, in words for the user and the agent.
import path from "node:path";
import { isSecret } from "../../project/secrets.ts";
import { displayPath } from "../../workspace/paths.ts";
import { listSome } from "../../workspace/text.ts";
import { toolFolderAt } from "../../workspace/tool-folders.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { look } from "../entries.ts";
import { listIgnored } from "../repository.ts";
import { uncommittedFiles } from "../uncommitted.ts";
import { INCLUDE_FILE } from "./belongings.ts";
import type { ProjectCopy } from "./project-copy.ts";

const MAX_NAMED = 8;

/** `clue` is a failed check's command and output. What that names comes first, and then the secret files. */
export async function describeLacks(
	{ project, top }: ProjectCopy,
	{ workspace, planFile }: { workspace: Workspace; planFile?: string },
	clue: string,
): Promise<string | undefined> {
	const [ignored, uncommitted] = await Promise.all([listIgnored(project.top), uncommittedFiles(workspace, planFile)]);
	const absent = ignored
		.filter((name) => !look(path.join(top, name)) && !toolFolderAt(path.join(project.top, name)))
		.map((name) => displayPath(workspace.root, path.join(project.top, name)));

	const rank = (name: string): number => (clue.includes(path.basename(name)) ? 0 : isSecret(name) ? 1 : 2);
	const list = (names: string[]): string =>
		listSome(
			names.toSorted((a, b) => rank(a) - rank(b)),
			MAX_NAMED,
		);
	const lacks = [
		absent.length && `the ignored ${list(absent)}, which the user can list in ${INCLUDE_FILE}`,
		uncommitted.length && `the uncommitted work in ${list(uncommitted)}`,
	].filter(Boolean);
	return lacks.length ? `The check ran in a private copy, which lacks ${lacks.join(", and ")}.` : undefined;
}
