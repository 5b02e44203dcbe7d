// Reads a verifier's reply: the JSON that was asked for, or a verdict in plain words.
import type { Vote } from "../run.ts";
import { Unusable } from "./conversation.ts";
import { asList, asText, findObject, isFields } from "./json.ts";

const AGAINST =
	/\b(needs?[ _-](revision|repair|work|changes)|unsound|(not|\w+n['’]t|cannot|never|hardly)( \w+){0,4} (sound|approved?|ok|good|pass|accept\w*)|refuted?|reject(ed)?|revise|fail(s|ed)?|unsafe|block(ed|er)?|against|must be (changed|fixed))\b/i;
/** A vote for the plan must be the first thing said: these words also occur in objections. */
const FOR =
	/^\W*(?:(?:overall|yes)\W+)?(?:(?:(?:the|this) plan|it|this) (?:is |looks |seems )?|I )?(?:sound|approved?|lgtm|(?:looks )?(?:good|fine)(?= to me|\W*$|[.:!])|no (?:objections?|issues|problems)|(?:pass(?:es|ed)?|accept(?:ed)?|ok(?:ay)?)(?=\W*$|\W*[:(—–-])|(?:cannot|can't|could not|couldn't|was unable to|failed to) refute)\b/i;
const RESERVATION = /\b(but|however|except|unless|although|only if|or)\b.*/is;
const GRAVE = /(?<!non[- ]?|not |no |nothing )\b(blocking|blocker|critical)\b/i;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+(.+)/;

/** Undefined where the words are in doubt. "SOUND: nothing here can fail" is for. */
function isFor(words: string): boolean | undefined {
	if (/^\W*(yes|true|no|false)\W*$/i.test(words)) return /yes|true/i.test(words);
	const lead = FOR.exec(words)?.[0];
	if (!lead) return AGAINST.test(words) ? false : undefined;
	const reservation = RESERVATION.exec(words.slice(lead.length))?.[0];
	if (!reservation) return true;
	if (AGAINST.test(reservation) || GRAVE.test(reservation)) return false;
	return /^\W*[A-Z]+$/.test(lead) || undefined;
}

function isBlocking(issue: unknown): boolean {
	if (!isFields(issue)) return GRAVE.test(asText(issue));
	if ("blocking" in issue) return asText(issue.blocking) === "true";
	return /^(block|critical|high)/i.test(asText(issue.severity));
}

export function readVote(lens: string, reply: string): Vote {
	const json = findObject(reply, ["verdict", "sound", "refuted"]);
	const lines = reply.split(/\r?\n/).filter((line) => line.trim());
	const ends = [lines[0] ?? "", lines.at(-1) ?? ""];
	const labelled = /\bverdict\W+(.+)/i.exec(reply)?.[1] ?? "";
	const candidates = json
		? [asText(json.verdict), asText(json.sound), { true: "no", false: "yes" }[asText(json.refuted)] ?? ""]
		: [labelled, ...ends.filter((line) => !BULLET.test(line))];
	const sound = candidates.map(isFor).find((each) => each !== undefined);
	if (sound === undefined) throw new Unusable('it has no "verdict" of SOUND or NEEDS_REVISION');
	const bullets = lines.flatMap((line) => BULLET.exec(line)?.[1] ?? []);
	const raised = json
		? asList(json.issues ?? json.objections ?? json.reason)
		: bullets.length > 0 || sound
			? bullets
			: [reply];
	const issues = raised.map((issue) => asText(isFields(issue) ? (issue.text ?? issue) : issue)).filter(Boolean);
	const heading = json ? isBlocking(json) : !sound && GRAVE.test(candidates.join("\n"));
	// In prose, "critical" under a verdict for the plan is more often praise than an objection.
	return { lens, sound, issues, blocking: heading || ((!!json || !sound) && raised.some(isBlocking)) };
}
