// A check may hide its runner's summary: `npm test | tail -3`, `cargo test >/dev/null`. These pieces of shell send a
// copy of what is hidden to a descriptor of its own, where it is counted and never shown.
import { forEachChild, type Redirection, type SyntaxNode } from "unbash";

export const HIDDEN_FD = 7;

const SAVED_BYTES = 1 << 20;

export const HIDDEN_OUTPUT_FUNCTIONS = [
	// The descriptor is a socket, which `tee` cannot open by name.
	`groundwork_copy() { { tee /dev/fd/5 5>&1 >&6 | cat >&${HIDDEN_FD}; } 6>&1; }`,
	`groundwork_saved() { [ ! -f "$2" ] || tail -c ${SAVED_BYTES} "$2" >&${HIDDEN_FD} 2>&1; return $1; }`,
];

/** What these print may quote a summary, from a log or a README, and is never one. */
const PRINTS_TEXT =
	/^(cat|echo|printf|[ef]?grep|rg|fd|find|ls|git|sed|awk|head|tail|tee|sort|cut|tr|wc|diff|jq|curl|yes|seq|exec|cd)$/;

export function mayRunTests(node: SyntaxNode): boolean {
	if (node.type === "Command") return node.name !== undefined && !PRINTS_TEXT.test(node.name.value);
	let found = false;
	forEachChild(node, (child) => {
		found ||= mayRunTests(child);
	});
	return found;
}

/** To be written after a redirection to `/dev/null`, which it overrides. Empty for any other. */
export function insteadOfDiscarding(redirect: Redirection): string {
	if (redirect.type !== "Redirect" || redirect.target?.value !== "/dev/null") return "";
	const { operator, descriptor } = redirect;
	if (operator.startsWith("&>")) return ` >&${HIDDEN_FD} 2>&${HIDDEN_FD}`;
	if (descriptor?.type === "FileDescriptorVariable" || ![">", ">>"].includes(operator)) return "";
	return ` ${descriptor?.value ?? 1}>&${HIDDEN_FD}`;
}

/** The word for the file that a redirection fills, if it is safe to expand a second time. */
export function savedIn(redirect: Redirection): string | undefined {
	if (redirect.type !== "Redirect" || ![">", ">|", "&>"].includes(redirect.operator)) return undefined;
	const word = redirect.target?.text ?? "";
	return /^\/dev\/|[(`]/.test(word) ? undefined : word;
}
