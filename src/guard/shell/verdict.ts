import type { Arg } from "./words.ts";

/** What the analysis knows of a command, or of a part of one. A `rule` completes the sentence "`part` …". */
export type Verdict =
	/** With `outside`, it needs the network or the process table, which the sandbox hides. */
	| { effect: "read"; outside?: true }
	| { effect: "unknown"; rule: string }
	/** Refused with or without a sandbox: a known write, or something that would never end. */
	| { effect: "write"; rule: string };

export type Finding = Verdict & { part: string };

export const READ: Verdict = { effect: "read" };
export const READ_OUTSIDE: Verdict = { effect: "read", outside: true };
export const unknown = (rule: string): Verdict => ({ effect: "unknown", rule });
export const write = (rule: string): Verdict => ({ effect: "write", rule });
export const unsure = ({ text }: Arg): Verdict =>
	unknown(`has the argument ${text}, which cannot be known before it runs and could be a flag`);
export const unfamiliar = (flag: string): Verdict => unknown(`has the unfamiliar flag ${flag}`);

function severity(verdict: Verdict): number {
	if (verdict.effect === "read") return verdict.outside ? 1 : 0;
	return verdict.effect === "unknown" ? 2 : 3;
}

/** The first of the most severe. */
export function worst<T extends Verdict>(first: T, others: (T | undefined)[]): T {
	return others.reduce<T>((a, b) => (b && severity(b) > severity(a) ? b : a), first);
}
