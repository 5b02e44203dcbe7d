// What these features say to a model.
import { count, oneLine } from "../workspace/text.ts";

export const REFERENCES_INTRO =
	"References in this request. Read them before searching; where one is ambiguous, ask unless the request settles it.";

export const PLACES_INTRO =
	"Likely places for this request, best first, with line ranges. They come from a search, so read before you rely on one.";

export function compactionInstructions(plan?: string): string {
	return `Planning goes on after this summary. Keep, in the exact words where they matter:
- what the user asked for, and every decision made, with its reason and the options turned down
- the active plan${plan ? ` (${plan})` : ""}: its status, its steps and its open questions
- every [DONE:n] and [BLOCKED:n] marker
- the relevant docs and files by path, and what was learned from each
- check results: the command, and whether it passed
- risks, and the next steps
Leave out file contents, command output and searches that led nowhere.`;
}

const firstFew = (files: string[]): string =>
	`${files.slice(0, 3).map(oneLine).join(", ")}${files.length > 3 ? ", …" : ""}`;

export function impactReminder(changed: string[], affected: string[]): string {
	return `[Groundwork] Impact not yet checked: ${firstFew(changed)}. That may affect ${firstFew(affected)}. Unless you know what depends on the files you change, call graph_impact once, with no arguments, after your last edit.`;
}

export function heldCommand(changed: number, report: string): string {
	return `Held once, and nothing in this command ran: you had not seen the impact of ${count(changed, "changed file")}. Look at what is related below and update whatever needs it. Then run the same command again.

${report}`;
}

export function impactChecked(report: string): string {
	return `Impact of the uncommitted changes:\n\n\`\`\`yaml\n${report}\n\`\`\``;
}
