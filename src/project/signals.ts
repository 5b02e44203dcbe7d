// Both `locate` and `impact` describe each candidate by named numbers, and rank by their weighted sum. The weights are
// those of a softmax regression on what real commits changed, which `bench/fit.ts` works out.
import { kindOf } from "./kinds.ts";

export type Signals<Weights> = Record<keyof Weights, number>;

export function weigh<Name extends string>(
	weights: Record<Name, number>,
	signals: Record<NoInfer<Name>, number>,
): number {
	let sum = 0;
	for (const name in weights) sum += weights[name] * signals[name];
	return sum;
}

/** Turns weighted sums into chances that add up to 1. */
export function chances(sums: number[]): number[] {
	const top = sums.reduce((a, b) => Math.max(a, b), -Infinity);
	const odds = sums.map((sum) => Math.exp(sum - top));
	const total = odds.reduce((a, b) => a + b, 0);
	return odds.map((each) => each / total);
}

const ASIDE_FOLDER = /(^|\/)(examples?|bench\w*|vendor|third_party|playground)\//;

/** What a file's path says of its part in the project. */
export function kindSignals(file: string): Record<"isTest" | "isDoc" | "isData" | "isAside", number> {
	const kind = kindOf(file);
	return {
		isTest: Number(kind === "test"),
		isDoc: Number(kind === "doc"),
		isData: Number(kind === "config" || kind === "other"),
		isAside: Number(ASIDE_FOLDER.test(file)),
	};
}
