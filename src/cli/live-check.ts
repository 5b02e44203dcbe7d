// Shows the check that a followed run is running: its command and, in a terminal, its clock and the end of its output.
import { clearScreenDown, moveCursor } from "node:readline";
import type { RunningCheck } from "../run/run.ts";
import { describeRunning, lastLines } from "../service/report.ts";
import { clip } from "../workspace/text.ts";
import { warn } from "./output.ts";

const OUTPUT_LINES = 5;

export class LiveCheck {
	#shown?: RunningCheck;
	#height = 0;

	/** Prints a line that stays. */
	print(line: string): void {
		this.erase();
		warn(line);
	}

	show(check: RunningCheck | undefined): void {
		const { stderr } = process;
		const isNew = check && check.startedAt !== this.#shown?.startedAt;
		this.#shown = check;
		this.erase();
		if (isNew && !stderr.isTTY) warn(`    ${check.subject}: $ ${clip(check.command, 200)}`);
		if (!check || !stderr.isTTY) return;

		// A line that wrapped would not be erased, and a character may be two columns wide.
		const fit = (line: string): string =>
			clip(line, /^[ -~]*$/.test(line) ? stderr.columns - 7 : (stderr.columns - 7) >> 1);
		const lines = [
			`    ${fit(describeRunning(check))}`,
			...lastLines(check.output, OUTPUT_LINES).map((line) => `      ${fit(line)}`),
		];
		warn(lines.join("\n"));
		this.#height = lines.length;
	}

	erase(): void {
		if (!this.#height) return;
		moveCursor(process.stderr, 0, -this.#height);
		clearScreenDown(process.stderr);
		this.#height = 0;
	}
}
