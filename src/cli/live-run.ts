// Shows what a followed run is doing: a line for each agent, and the check that is running. In a terminal these are drawn
// again in place. Elsewhere a line is printed when something begins or ends.
import { clearScreenDown, moveCursor } from "node:readline";
import type { Run } from "../run/run.ts";
import { describeAgent, describeRunning, describeStep, lastLines } from "../service/report.ts";
import { clip, printable } from "../workspace/text.ts";
import { warn } from "./output.ts";

const OUTPUT_LINES = 5;
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

type Shown = Pick<Run, "check" | "agents" | "steps">;

/** The lines that stay: steps that have begun, ended or come to need a person since `before`. */
function newsIn({ agents, steps }: Shown, before: Shown): string[] {
	const had = (step: string, state?: string): boolean =>
		before.agents.some((each) => each.step === step && (!state || each.state === state));
	return [
		...steps
			.filter(({ state, number }) => state === "done" && before.steps[number - 1]?.state !== "done")
			.map(describeStep),
		...agents.flatMap(({ step, number, title, state, activity }) => {
			if (state === "waiting") return had(step, state) ? [] : `${number}. needs you: ${clip(activity, 300)}`;
			return !process.stderr.isTTY && !had(step) ? `${number}. started: ${clip(title, 200)}` : [];
		}),
	];
}

export class LiveRun {
	#shown?: Shown;
	#height = 0;

	/** Prints a line that stays. */
	print(line: string): void {
		this.erase();
		warn(line);
	}

	show(run: Shown): void {
		const { stderr } = process;
		const { check, agents } = run;
		const before = this.#shown ?? { steps: run.steps, agents: [] };
		this.#shown = run;
		this.erase();

		for (const line of newsIn(run, before)) warn(`  ${line}`);
		const isNewCheck = check && check.startedAt !== before.check?.startedAt;
		if (isNewCheck && !stderr.isTTY) warn(`    ${check.subject}: $ ${clip(check.command, 200)}`);
		if (!stderr.isTTY) return;

		const ofCheck = check
			? [describeRunning(check), ...lastLines(check.output, OUTPUT_LINES).map((line) => `│ ${line}`)]
			: [];
		this.#draw([...agents.map((agent) => describeAgent(agent, stderr.columns - 5)), ...ofCheck]);
	}

	erase(): void {
		if (!this.#height) return;
		moveCursor(process.stderr, 0, -this.#height);
		clearScreenDown(process.stderr);
		this.#height = 0;
	}

	/** A line that wrapped, or scrolled out of sight, would not be erased. So the terminal cuts each at its edge. */
	#draw(lines: string[]): void {
		const shown = lines.slice(0, Math.max(process.stderr.rows - 2, 1));
		process.stderr.write(`${NO_WRAP}${shown.map((line) => `    ${printable(line)}\n`).join("")}${WRAP}`);
		this.#height = shown.length;
	}
}
