// Reads a judge's scores: only the JSON that was asked for, since a number in prose does not say its scale.
import type { Score } from "../run/run.ts";
import { Unusable } from "./conversation.ts";
import { asText, findObject, isFields } from "./json.ts";

const DIMENSIONS = ["specificity", "completeness", "correctness"];

/** The score is the mean of the three dimensions. */
export function readScore(reply: string): Omit<Score, "mistakenPaths"> {
	const json = findObject(reply, ["dimensions"]);
	const given = isFields(json?.dimensions) ? json.dimensions : {};

	const dimensions: Score["dimensions"] = {};
	let sum = 0;
	for (const name of DIMENSIONS) {
		const value = given[name];
		const isScore = typeof value === "number" && value >= 0 && value <= 1;
		if (!isScore) throw new Unusable(`its "dimensions" has no number from 0 to 1 for ${name}`);
		dimensions[name] = value;
		sum += value;
	}

	return { score: Number((sum / DIMENSIONS.length).toFixed(4)), dimensions, rationale: asText(json?.rationale) };
}
