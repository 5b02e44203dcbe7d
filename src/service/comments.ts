// Ties a person's comments to the lines that they are on.
import { readFile } from "node:fs/promises";
import type { FileDiff } from "../checkout/patch.ts";
import type { Execution } from "../run/execution.ts";
import type { Comment } from "../run/execution-events.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { git, gitTop } from "../workspace/git.ts";
import { resolvePath } from "../workspace/paths.ts";
import type { Service } from "./service.ts";

const MAX_QUOTE_LENGTH = 300;

/** A file as the run has left it, by its path from the top of the repo. */
async function textOfFile({ workspace }: Service, { checkout, output }: Execution, path: string): Promise<string> {
	if (checkout === "private") return git(workspace.root, ["cat-file", "blob", `refs/heads/${output?.branch}:${path}`]);
	return readFile(resolvePath((await gitTop(workspace.root)) ?? workspace.root, path), "utf8");
}

/** The text of the line that a comment is on. Throws if there is no such file or line. */
async function quoteFor(
	{ path, line, quote }: Comment,
	files: FileDiff[],
	read: (path: string) => Promise<string>,
): Promise<string | undefined> {
	if (!path) return quote;
	const inDiff = files.find((file) => file.path === path);
	if (inDiff && (quote !== undefined || line === undefined)) return quote;
	const shown = inDiff?.lines.find((each) => each.line === line && (each.kind === "added" || each.kind === "same"));
	if (shown) return shown.text;

	const text = await read(path).catch(() => undefined);
	if (text === undefined && !inDiff)
		throw new GroundworkError("not-found", `Neither the diff nor the project has a file ${path}.`);
	if (line === undefined) return quote;

	const found =
		text?.split("\n")[line - 1] ?? inDiff?.lines.find((each) => each.line === line && each.kind === "removed")?.text;
	if (found === undefined) throw new GroundworkError("not-found", `${path} has no line ${line}.`);
	return quote ?? found;
}

export async function withQuotes(
	service: Service,
	execution: Execution,
	files: FileDiff[],
	comments: Comment[],
): Promise<Comment[]> {
	const quoted: Comment[] = [];
	for (const comment of comments) {
		const quote = await quoteFor(comment, files, (path) => textOfFile(service, execution, path));
		quoted.push({
			path: comment.path,
			line: comment.line,
			quote: quote?.slice(0, MAX_QUOTE_LENGTH),
			text: comment.text.trim(),
		});
	}
	return quoted;
}
