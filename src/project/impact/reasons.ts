// Evidence in words, and how firm it is.
import { count } from "../../workspace/text.ts";
import { kindOf } from "../kinds.ts";
import type { Evidence } from "./evidence.ts";

/** `strong`: a change is seldom complete without a look at it. `loose`: nothing says that the change affects it. */
export type Tie = "strong" | "direct" | "loose";

const FEW_USERS = 3;

/** One shared commit may be chance. */
export function mayBeAffected({ users, sharedCommits, namesake, traced, listedWith }: Evidence): boolean {
	return Boolean(users || sharedCommits > 1 || namesake || traced || listedWith);
}

/** A change cannot break a file that it only imports. */
export const isOnlyImported = (evidence: Evidence): boolean => evidence.usedBy > 0 && !mayBeAffected(evidence);

export function tieOf(evidence: Evidence): Tie {
	const { file, changed, traced, listedWith, namesake, sharedCommits, follows, users, usedBy } = evidence;
	const isTest = namesake && kindOf(file) === "test" && kindOf(changed) === "source";
	const isUser = users > 0 && users <= FEW_USERS && kindOf(file) !== "doc";
	if (traced || isTest || isUser || (sharedCommits >= 3 && follows >= 0.5)) return "strong";
	return listedWith || namesake || sharedCommits || users || usedBy ? "direct" : "loose";
}

/** `it` is what to call the changed file. */
export function reasonsOf(evidence: Evidence, it: string): string[] {
	const { file, changed, traced, listedWith, namesake, sharedCommits, commits, users, usedBy, through } = evidence;
	const [kind, changedKind] = [kindOf(file), kindOf(changed)];
	const field = traced ? ` under ${traced}` : "";
	const reasons = [
		namesake && (kind === "test" && changedKind === "source" ? `tests ${it}` : `named like ${it}`),
		users && (kind === "doc" ? `${traced ? "lists" : "mentions"} ${it}${field}` : `imports ${it}`),
		usedBy && (changedKind === "doc" ? `${traced ? "listed" : "mentioned"} by ${it}${field}` : `imported by ${it}`),
		listedWith && `listed with ${it} in ${listedWith}`,
		sharedCommits && `changed with ${it} in ${sharedCommits} of ${count(commits, "commit")}`,
	].filter((reason) => typeof reason === "string");
	if (reasons.length) return reasons;
	return [through ? `reaches ${it} through ${through}` : `often changes with files next to ${it}`];
}
