// Reads a verifier's reply: the JSON that was asked for, or a verdict in plain words.
import type { Vote } from "../run.ts";
import { Unusable } from "./conversation.ts";
import { asList, asText, findObject, isFields } from "./json.ts";

const AGAINST =
	/\b(needs?[ _-](revision|repair|work|changes)|unsound|(not|isn't|cannot|can't)( \w+){0,4} (sound|approved?|ok|good|pass|accept\w*)|refuted?|reject(ed)?|revise|fail(s|ed)?|unsafe|block(ed)?|against)\b/i;
const FOR =
	/\b(sound|approved?|pass(es|ed)?|accept(ed)?|lgtm|ok(ay)?|looks (good|fine)|no (objections?|issues|problems))\b/i;
const GRAVE = /(?<!non[- ]?|not |no |nothing )\b(blocking|blocker|critical)\b/i;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+(.+)/;

/** The first verdict word decides, so that "SOUND: nothing here can fail" is for. */
function isFor(words: string): boolean | undefined {
	if (/^\W*(yes|true|no|false)\W*$/i.test(words)) return /yes|true/i.test(words);
	const claim = words.replace(/\b(cannot|can't|could not|couldn't|unable to|failed to) refute\b/i, "sound");
	const [against, inFavour] = [claim.search(AGAINST), claim.search(FOR)];
	if (against < 0) return inFavour < 0 ? undefined : true;
	return inFavour >= 0 && inFavour < against && !/\b(but|however|or)\b/i.test(claim.slice(inFavour, against));
}

function isBlocking(issue: unknown): boolean {
	if (!isFields(issue)) return GRAVE.test(asText(issue));
	if ("blocking" in issue) return asText(issue.blocking) === "true";
	return /^(block|critical|high)/i.test(asText(issue.severity));
}

export function readVote(lens: string, reply: string): Vote {
	const json = findObject(reply, ["verdict", "sound"]);
	const lines = reply.split(/\r?\n/).filter((line) => line.trim());
	const ends = [lines[0] ?? "", lines.at(-1) ?? ""];
	const labelled = /\bverdict\W+(.+)/i.exec(reply)?.[1] ?? "";
	const candidates = json
		? [asText(json.verdict), asText(json.sound)]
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
