// Reads a judge's scores.
import type { Score } from "../run/run.ts";
import { Unusable } from "./conversation.ts";
import { asText, findObject } from "./json.ts";

const DIMENSIONS = ["specificity", "completeness", "correctness"];

/** Takes JSON or prose, and scores out of 1, 10 or 100. The score is the mean of the three. */
export function readScore(reply: string): Omit<Score, "mistakenPaths"> {
	const find = (name: string): number[] => {
		const pattern = new RegExp(`${name}\\W{1,8}(?:score\\W{1,4})?(\\d+(?:\\.\\d+)?)(?: ?/ ?([1-9]\\d*))?`, "i");
		const [, value, outOf = 1] = pattern.exec(reply) ?? [];
		return value ? [Number(value) / Number(outOf)] : [];
	};
	const given = DIMENSIONS.flatMap(find);
	const values = given.length === DIMENSIONS.length ? given : find("(?:overall|score)");
	if (values.length === 0) throw new Unusable(`it does not score ${DIMENSIONS.join(", ")}`);
	const scale = [1, 10].find((top) => Math.max(...values) <= top) ?? 100;
	const scores = values.map((value) => Math.min(value / scale, 1));
	return {
		score: Number((scores.reduce((sum, score) => sum + score) / scores.length).toFixed(4)),
		dimensions: values === given ? Object.fromEntries(DIMENSIONS.map((name, index) => [name, scores[index] ?? 0])) : {},
		rationale: asText(findObject(reply, ["rationale"])?.rationale ?? reply.slice(0, 500)),
	};
}
