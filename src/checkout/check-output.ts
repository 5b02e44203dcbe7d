// What is kept of a check's output: its two ends, with secrets masked. Nothing else sees what the check printed.
import { printable } from "../workspace/text.ts";

const HEAD = 1500;
const TAIL = 4500;
/** A line is masked whole, so that no cut falls inside a secret. Of a longer one than this, the end waits. */
const MAX_LINE = 1 << 16;

export class CheckOutput {
	readonly #mask: (text: string) => string;
	#kept = { head: "", tail: "", cut: 0 };
	#unfinished = "";

	constructor(mask: (text: string) => string) {
		this.#mask = mask;
	}

	add(data: string): void {
		const text = this.#unfinished + data;
		const end = text.lastIndexOf("\n") + 1;
		this.#kept = this.#with(this.#clean(text.slice(0, end)));
		this.#unfinished = text.slice(end);
		if (this.#unfinished.length <= MAX_LINE) return;

		const line = this.#clean(this.#unfinished);
		this.#kept = this.#with(line.slice(0, -MAX_LINE / 2));
		this.#unfinished = line.slice(-MAX_LINE / 2);
	}

	readonly read = (): string => {
		const { head, tail, cut } = this.#with(this.#clean(this.#unfinished));
		const gap = cut ? `\n[… ${cut} characters left out …]\n` : "";
		return (head + gap + tail).trim();
	};

	/** Colours go first, since `grep` puts them in the middle of a value. */
	#clean(text: string): string {
		return this.#mask(printable(text));
	}

	#with(text: string): { head: string; tail: string; cut: number } {
		const { head, tail, cut } = this.#kept;
		const room = HEAD - head.length;
		const rest = tail + text.slice(room);
		return { head: head + text.slice(0, room), tail: rest.slice(-TAIL), cut: cut + Math.max(0, rest.length - TAIL) };
	}
}
