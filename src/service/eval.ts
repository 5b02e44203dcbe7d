// Scores the panel on a list of tasks. Each task is an ordinary run that ends with a judge instead of the gate.

import { setTimeout as sleep } from "node:timers/promises";
import { arr, compile, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Run, Score } from "../run/run.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { clip } from "../workspace/text.ts";
import type { StartOptions } from "./request.ts";
import { settled, startPanel, stopRun } from "./runs.ts";
import type { Service } from "./service.ts";

const text = str({ minLength: 1 });
const tasksSchema = arr(obj({ id: text, prompt: text, repoRoot: opt(text), rubric: opt(str()) }, { open: true }), {
	minItems: 1,
	maxItems: 1000,
});

export type EvalTask = Static<typeof tasksSchema>[number];

export interface TaskResult extends Score {
	id: string;
	sessionId?: string;
	status: string;
	passed: boolean;
	metrics: { planMs: number; rounds: number; repaired: boolean; costUsd: number };
	baseline?: Score & { passed: boolean; planMs: number; costUsd: number };
	error?: string;
}

interface Totals {
	meanScore: number;
	passRate: number;
	totalCostUsd: number;
}

export interface Scorecard {
	version: 1;
	tasks: TaskResult[];
	aggregate: Totals & { n: number; baseline?: Totals };
}

export interface EvalOptions extends Pick<StartOptions, "model" | "thinking"> {
	/** Opens a task's project. */
	open(repoRoot?: string): Promise<Service>;
	baseline?: boolean;
	signal?: AbortSignal;
	onResult?(result: TaskResult): void;
}

const PASS_MARK = 0.7;
const SIDE_BY_SIDE = 8;
const NO_SCORE: Score = { score: 0, dimensions: {}, rationale: "", mistakenPaths: 0 };

export function readTasks(value: unknown, source: string): EvalTask[] {
	const result = compile(tasksSchema).validate(value);
	if (result.ok) return result.value;
	const faults = result.errors.slice(0, 5).map(({ path, message }) => `${path} ${message}`.trim());
	throw new GroundworkError("invalid", `${source} must be [{id, prompt, repoRoot?, rubric?}]: ${faults.join("; ")}`);
}

function toResult(id: string, run: Run): TaskResult {
	const { sessionId, status, error, scores, verification, startedAt } = run;
	const plain = run.tasks.find(({ stage }) => stage === "baseline");
	const panel = run.tasks.filter(({ stage }) => stage !== "baseline" && stage !== "judge");
	const planMs = Math.max(startedAt, ...panel.map((task) => task.endedAt ?? 0)) - startedAt;
	const graded = (score: Score = NO_SCORE) => ({ ...score, passed: score.score >= PASS_MARK });
	const { rounds = 0, repaired = false } = verification ?? {};
	const costUsd = run.cost.usd - (plain?.usd ?? 0);
	const baseline = plain && { planMs: (plain.endedAt ?? plain.startedAt) - plain.startedAt, costUsd: plain.usd };
	return {
		...{ id, sessionId, status, ...graded(scores?.panel), metrics: { planMs, rounds, repaired, costUsd } },
		baseline: baseline && { ...graded(scores?.baseline), ...baseline },
		error: scores ? plain?.error : (error ?? status),
	};
}

async function startWhenThereIsRoom(service: Service, start: StartOptions, signal?: AbortSignal): Promise<Run> {
	for (;;) {
		signal?.throwIfAborted();
		try {
			return await startPanel(service, start);
		} catch (error) {
			if (!(error instanceof GroundworkError) || error.kind !== "limit") throw error;
			await sleep(200);
		}
	}
}

async function evaluate({ id, prompt, repoRoot, rubric }: EvalTask, options: EvalOptions): Promise<TaskResult> {
	const { open, model, thinking, baseline, signal } = options;
	try {
		const service = await open(repoRoot);
		const start = { prompt, model, thinking, evaluate: { rubric, baseline } };
		const { sessionId } = await startWhenThereIsRoom(service, start, signal);
		return toResult(id, await settled(service, sessionId, undefined, signal).catch(() => stopRun(service, sessionId)));
	} catch (error) {
		const metrics = { planMs: 0, rounds: 0, repaired: false, costUsd: 0 };
		return { id, status: "failed", ...NO_SCORE, passed: false, metrics, error: describeError(error) };
	}
}

function totals(results: { score: number; passed: boolean; costUsd: number }[], n: number): Totals {
	const sum = (field: "score" | "passed" | "costUsd"): number =>
		results.reduce((total, result) => total + Number(result[field]), 0);
	return { meanScore: sum("score") / n, passRate: sum("passed") / n, totalCostUsd: sum("costUsd") };
}

/** A task that fails scores 0, and the others go on. */
export async function runEval(list: EvalTask[], options: EvalOptions): Promise<Scorecard> {
	const tasks: TaskResult[] = [];
	const queue = list.entries();
	const lane = async (): Promise<void> => {
		for (const [index, task] of queue) {
			tasks[index] = await evaluate(task, options);
			options.onResult?.(tasks[index]);
		}
	};
	await Promise.all(Array.from({ length: SIDE_BY_SIDE }, lane));
	const n = tasks.length;
	const panel = tasks.map((task) => ({ ...task, ...task.metrics }));
	const plain = tasks.flatMap((task) => task.baseline ?? []);
	const baseline = options.baseline ? totals(plain, n) : undefined;
	return { version: 1, tasks, aggregate: { ...totals(panel, n), n, baseline } };
}

export function describeScorecard({ tasks, aggregate }: Scorecard): string {
	const row = (name: string, result: NonNullable<TaskResult["baseline"]>): string[] => [
		name,
		result.score.toFixed(2),
		result.passed ? "pass" : "fail",
		...["specificity", "completeness", "correctness"].map((each) => result.dimensions[each]?.toFixed(2) ?? "-"),
		String(result.mistakenPaths),
		`${(result.planMs / 1000).toFixed(1)} s`,
		`$${result.costUsd.toFixed(4)}`,
	];
	const rows = [
		["task", "score", "", "specificity", "completeness", "correctness", "mistaken paths", "time", "cost"],
		...tasks.flatMap((task) => [
			row(clip(task.id, 30), { ...task, ...task.metrics }),
			...(task.baseline ? [row("  baseline", task.baseline)] : []),
		]),
	];
	const width = (column: number): number => Math.max(...rows.map((cells) => cells[column]?.length ?? 0));
	const summary = (name: string, { meanScore, passRate, totalCostUsd }: Totals): string =>
		`${name}: mean ${meanScore.toFixed(2)}, ${Math.round(passRate * 100)}% pass, $${totalCostUsd.toFixed(4)}`;
	return [
		...rows.map((cells) =>
			cells
				.map((cell, column) => cell.padEnd(width(column)))
				.join("  ")
				.trimEnd(),
		),
		"",
		summary("Panel", aggregate),
		...(aggregate.baseline ? [summary("Baseline", aggregate.baseline)] : []),
		...tasks.flatMap(({ id, error }) => (error ? [`${clip(id, 30)}: ${error}`] : [])),
	].join("\n");
}
