// What the guard tells the model. Each message says what was refused, by which rule, and what still works.
import { displayPath } from "../workspace/paths.ts";
import { oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Decision, Situation } from "./shell/decide.ts";

const PLAN_IT = "Put changes into the plan as steps.";

function shorten(text: string, length: number): string {
	return text.length > length ? `${oneLine(text.slice(0, length))}…` : oneLine(text);
}

export function toolRefusal(name: string): string {
	return `Plan mode refused the ${name} tool, which is not known to be read-only. Reading, searching and read-only shell commands still work. ${PLAN_IT}`;
}

export const PAID_MODELS_REFUSAL =
	"Plan mode refused this call of a paid model. Read-only tools can still be called from a script.";

export function askingRefusal(name: string): string {
	return `Refused ${name}: you are answering a question, so nothing may be written, plans included. Reading still works.`;
}

export function writeRefusal(name: string, given: string, objection: string, { root, planFolder }: Workspace): string {
	const example = `${displayPath(root, planFolder)}/<kebab-slug>/README.md`;
	return `Plan mode refused ${name}: ${given} ${objection}. Plan files, such as ${example}, can still be written. ${PLAN_IT}`;
}

export function processRefusal(name: string, given: string): string {
	return `Plan mode refused ${name}: ${given} leads to the environment of other processes. Other paths still work.`;
}

export function shellRefusal({ finding }: Decision & { run: "never" }, { sandboxed, housekeeping }: Situation): string {
	const works = sandboxed
		? "The shell still works for anything that only reads, scripts and tests included. A scratch file can be made with > or cp where its path is spelled $TMPDIR/name."
		: "The shell still works for plain reads: ls, cat, rg, grep, find, sed -n, awk, jq, git log/diff/show and the like, with pipes, cd and loops.";
	const unproven = finding.effect === "unknown" && !sandboxed;
	const advice = unproven
		? "There is no sandbox here, so only proven reads run; spell arguments out, or start a pattern with ./."
		: housekeeping
			? `Write plans with the write and edit tools. ${PLAN_IT}`
			: "";
	const refused = `\`${shorten(finding.part, 120)}\` ${shorten(finding.rule, 300)}`;
	return `Plan mode refused this command, and none of it ran: ${refused}. ${works} ${advice}`.trim();
}

const STOPPED_WRITE = /read-only file system|EROFS|operation not permitted|EPERM/i;
const STOPPED_NETWORK =
	/network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ENOTCACHED|ECONNREFUSED|could not resolve|name resolution|fetch failed|(couldn't|cannot|failed to) connect|--offline|offline mode|network (was|is) disabled/i;
const MAX_NAMED = 8;
const STILL_WORKS = "Reads still work, and what is in $TMPDIR lasts until Pi ends.";

/** What became of a command in the sandbox. */
export interface Outcome {
	output: string;
	failed: boolean;
	isProvenRead: boolean;
	isLayered: boolean;
	/** The project's files that it wrote, in vain. */
	discarded: string[];
}

function discardNote({ discarded }: Outcome): string | undefined {
	if (discarded.length === 0) return undefined;
	const more = discarded.length > MAX_NAMED ? ` and ${discarded.length - MAX_NAMED} more` : "";
	const named = discarded.slice(0, MAX_NAMED).map(oneLine).join(", ") + more;
	return `Plan mode ran this in a read-only sandbox, and its changes were thrown away: ${named}. The project is as it was. ${STILL_WORKS}`;
}

/** A tool that is stopped may say so in any words, or in none, so without a layer every failure gets a note. */
function stopNote({ output, failed, isProvenRead, isLayered }: Outcome): string | undefined {
	if (isProvenRead && !failed) return undefined;

	const showsStop = STOPPED_WRITE.test(output);
	if (STOPPED_NETWORK.test(output) && !showsStop)
		return "Plan mode ran this in a sandbox with no network. Plain reads such as curl, gh or npm view still reach it, on a line with nothing but other plain reads.";
	if (isLayered)
		return showsStop
			? `Plan mode ran this in a read-only sandbox, which stops Unix sockets and most writes outside the project; nothing was changed. ${STILL_WORKS}`
			: undefined;
	return showsStop || (failed && !isProvenRead)
		? `Plan mode ran this in a read-only sandbox, which stops any write or socket; nothing was changed. ${STILL_WORKS} If a tool failed on its own cache or output, point that at $TMPDIR or turn it off (vitest: --configLoader runner --no-cache; tsc: --incremental false).`
		: undefined;
}

/** What to add to the output of a sandboxed command. Empty if there is nothing to say. */
export function sandboxNote(outcome: Outcome): string {
	return [discardNote(outcome), stopNote(outcome)].filter(Boolean).join("\n");
}

export function copiesNote(folder: string): string {
	return `Copies of the plan files as they were are kept in ${folder}`;
}
