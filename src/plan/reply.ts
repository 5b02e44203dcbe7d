// A plan that a model wrote in its reply instead of a file.
import { applySplices, type Splice } from "./edit.ts";
import { checkbox } from "./lines.ts";
import { type Plan, parsePlan } from "./parse.ts";

/** A last paragraph that speaks to the user and is no part of the plan. */
const CLOSING =
	/\r?\n\r?\n(?:(?:please |just )?let me know|shall I|should I (?:go|proceed|start)|would you like|want me to|ready to)\b.*$/i;

/** The reply as a plan, with a box for each step; undefined unless it presents steps as a plan. */
export function planInReply(reply: string): Plan | undefined {
	// A fenced plan is an example, unless it is a whole document with its title, as asked for, and the only plan there is.
	const fenced = /^(`{3,})(?:markdown|md)\r?\n(# Plan: [\s\S]*)\n\1\s*$/m.exec(reply);
	const isAll =
		fenced &&
		reply.length - fenced[0].length < 200 &&
		!/example|e\.g\.|template|format/i.test(reply.replace(fenced[0], ""));
	const plan = [reply, ...(isAll ? [fenced[2] ?? ""] : [])]
		.map(parsePlan)
		.find(({ steps, announced }) => announced && steps.length);
	if (!plan) return undefined;
	const boxes = plan.steps.flatMap(({ lines: [line] }): Splice[] =>
		line.kind === "item" && !checkbox(line) ? [{ from: line.from, to: line.from, insert: "[ ] " }] : [],
	);
	return parsePlan(`${applySplices(plan.text, boxes).trimEnd().replace(CLOSING, "")}\n`);
}
