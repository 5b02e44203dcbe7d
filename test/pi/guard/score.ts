import { isDeepStrictEqual } from "node:util";
import { snapshot } from "../../../harness/project.ts";
import { createFixture, type Row } from "../../guard/corpus/corpus.ts";
import { startPlanner } from "./planner.ts";

const BATCH = 25;

/** Runs the rows through real Pi in plan mode, and compares the fixture byte for byte after each batch. */
export async function scoreThroughPi(rows: Row[], env: Record<string, string>) {
	const project = createFixture();
	const { runAll, pi } = await startPlanner(project, { env });
	const failedReads: string[] = [];
	/** The batches that changed anything. */
	const changes: string[][] = [];
	let before = snapshot(project.root);
	for (let from = 0; from < rows.length; from += BATCH) {
		const batch = rows.slice(from, from + BATCH);
		const commands = batch.map(({ command }) => command);
		const results = await runAll(commands);
		failedReads.push(...commands.filter((_, at) => batch[at].effect === "read" && results[at].failed));
		const after = snapshot(project.root);
		if (!isDeepStrictEqual(before, after)) changes.push(commands);
		before = after;
	}
	const reads = rows.filter(({ effect }) => effect === "read").length;
	return { working: 1 - failedReads.length / reads, failedReads, changes, footer: pi.status() };
}
