// Softmax regression, by Newton's method: the weights under which the right candidates of each group are likeliest.
import { chances } from "../src/project/signals.ts";

/** `truth` is how much each candidate should have been chosen. */
export type Group = { signals: Record<string, number>; truth: number }[];

const STEPS = 25;
/** Keeps the weight of a signal that says little near 0. */
const RIDGE = 1e-3;
const MAX_STEP = 1.5;

const dot = (a: number[], b: number[]): number => a.reduce((sum, value, at) => sum + value * b[at], 0);

function solve(matrix: number[][], right: number[]): number[] {
	const rows = matrix.map((row, at) => [...row, right[at]]);
	for (const [at, pivot] of rows.entries())
		for (const row of rows.filter((each) => each !== pivot)) {
			const factor = row[at] / pivot[at];
			for (const [column, value] of pivot.entries()) row[column] -= factor * value;
		}
	return rows.map((row, at) => row[rows.length] / row[at]);
}

export function fitWeights(names: string[], groups: Group[]): Record<string, number> {
	const data = groups.map((group) => ({
		rows: group.map(({ signals }) => names.map((name) => signals[name])),
		truth: group.map(({ truth }) => truth / groups.length),
	}));
	let weights = names.map(() => 0);

	for (let step = 0; step < STEPS; step++) {
		const slope = weights.map((weight) => RIDGE * weight);
		const curve = names.map((_, a) => names.map((_, b) => (a === b ? RIDGE : 0)));
		for (const { rows, truth } of data) {
			const total = truth.reduce((a, b) => a + b, 0);
			const chance = chances(rows.map((row) => dot(row, weights)));
			const mean = names.map((_, a) => rows.reduce((sum, row, at) => sum + chance[at] * row[a], 0));
			for (const [at, row] of rows.entries())
				for (let a = 0; a < names.length; a++) {
					slope[a] += (total * chance[at] - truth[at]) * row[a];
					const spread = total * chance[at] * (row[a] - mean[a]);
					for (let b = 0; b < names.length; b++) curve[a][b] += spread * (row[b] - mean[b]);
				}
		}

		const change = solve(curve, slope);
		const largest = Math.max(...change.map(Math.abs));
		weights = weights.map((weight, at) => weight - change[at] * Math.min(1, MAX_STEP / largest));
		if (largest < 0.01) break;
	}
	return Object.fromEntries(names.map((name, at) => [name, Number(weights[at].toFixed(2))]));
}
