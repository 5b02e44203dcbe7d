// Reads a verifier's reply: the JSON that was asked for, or a line that is wholly a verdict. Prose is never a vote.
import type { Vote } from "../run/run.ts";
import { Unusable } from "./conversation.ts";
import { asList, asText, findObject, isFields } from "./json.ts";

/** Whether each verdict is for the plan. */
const VERDICTS = new Map([
	["SOUND", true],
	["NEEDS_REVISION", false],
]);
const BLOCKING_SEVERITIES = ["blocking", "blocker", "critical", "high"];
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+(.+)/;

function isSound(verdict: string): boolean | undefined {
	return VERDICTS.get(verdict.toUpperCase().replace(" ", "_"));
}

/** The verdict of a line such as `SOUND` or `**Verdict:** NEEDS_REVISION`. */
function verdictOfLine(line: string): boolean | undefined {
	const unemphasized = line.replace(/^#+ |[*`]|(?<![a-z])_|_(?![a-z])/gi, "").trim();
	return BULLET.test(line) ? undefined : isSound(unemphasized.replace(/^verdict: *|\.$/gi, ""));
}

/** Only a typed field blocks. The word "critical" in an issue's text does not. */
function isBlocking(issue: unknown): boolean {
	if (!isFields(issue)) return false;
	if ("blocking" in issue) return asText(issue.blocking) === "true";
	return BLOCKING_SEVERITIES.includes(asText(issue.severity).toLowerCase());
}

function voteInJson(lens: string, reply: string): Vote | undefined {
	const json = findObject(reply, ["verdict"]);
	const sound = isSound(asText(json?.verdict));
	if (!json || sound === undefined) return undefined;

	const raised = asList(json.issues ?? json.objections ?? json.reason);
	const issues = raised.map((issue) => asText(isFields(issue) ? (issue.text ?? issue) : issue)).filter(Boolean);
	return { lens, sound, issues, blocking: [json, ...raised].some(isBlocking) };
}

function voteInLines(lens: string, reply: string): Vote | undefined {
	const lines = reply.split(/\r?\n/);
	const [sound, ...contrary] = new Set(lines.flatMap((line) => verdictOfLine(line) ?? []));
	if (sound === undefined || contrary.length > 0) return undefined;

	// The issues are the bullets. An objection without any has its prose for a reason.
	const bullets = lines.flatMap((line) => BULLET.exec(line)?.[1] ?? []);
	const prose = lines.filter((line) => verdictOfLine(line) === undefined).join("\n");
	const issues = sound || bullets.length > 0 ? bullets : [prose.trim()].filter(Boolean);
	return { lens, sound, issues, blocking: false };
}

/** The vote in a reply, if it has one. Never throws: a stored run may hold a verdict in free text. */
export function storedVote(lens: string, text: string): Vote | undefined {
	return voteInJson(lens, text) ?? voteInLines(lens, text);
}

export function readVote(lens: string, reply: string): Vote {
	const vote = storedVote(lens, reply);
	if (!vote) throw new Unusable('it has no "verdict" of SOUND or NEEDS_REVISION');
	return vote;
}
