// Reads a verifier's reply: the JSON that was asked for, or a verdict in plain words.
import type { Vote } from "../run/run.ts";
import { Unusable } from "./conversation.ts";
import { asList, asText, findObject, isFields } from "./json.ts";

const AGAINST =
	/\b(needs?[ _-](revision|repair|work|changes)|request.changes|unsound|(not|\w+n['’]t|cannot|never|hardly)([ _][a-z\d]+){0,4}[ _](sound|approved?|ok|good|pass|accept\w*)|refuted?|reject(ed)?|revise|fail(s|ed)?|unsafe|block(ed|er)?|must be (changed|fixed))\b|^\W*against\W*$/i;
/** All of a clause must be in favour: these words also occur in objections. */
const FOR =
	/(?:^\W*(?:overall |I )?|\b(?:plan|it|this|verdict) (?:is|looks|seems) (?:\w+ and )?)(?:sound(?:_\w+)?|approved?|lgtm|pass(?:es|ed)?|accept(?:ed)?|ok(?:ay)?|(?:looks )?(?:good|fine)(?: to me)?)(?: overall| as written)?\W*$/i;
const NOTHING_FOUND = /^\W*(?:I (?:found|see) )?no (?:\w+ )?(?:objections?|issues|problems)(?: or \w+| found)?\W*$/i;
/** Words that deny a fault, and so say nothing against the plan. */
const DENIAL = /\b(?:no|nothing)\s[^.;,\n]*/gi;
const RESERVATION = /\b(but|however|except|unless|although|only if)\b/i;
const GRAVE = /(?<!non[- ]?|not )\b(blocking|blocker|critical)\b/i;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+(.+)/;

const isGrave = (text: string): boolean => GRAVE.test(text.replace(DENIAL, ""));

/** Undefined where the words are in doubt. */
function isFor(words: string): boolean | undefined {
	if (/^\W*(yes|true|no|false)\W*$/i.test(words)) return /yes|true/i.test(words);
	const text = words.replace(
		/\b(?:(?:cannot|can't|could not|couldn't|unable to|failed to) refute|not refuted)(?: it| th\w+ plan)?\b/gi,
		". sound.",
	);
	const [main = "", ...reservation] = text.split(RESERVATION);
	if (/NEEDS[_ ]REVISION|UNSOUND|NOT[_ ]SOUND/.test(text)) return false;
	const objects = (part: string): boolean => AGAINST.test(part.replace(DENIAL, ""));
	if (objects(reservation.join("")) || isGrave(reservation.join(""))) return false;
	// The word that was asked for, in its capitals, outweighs the prose around it.
	if (/(?<!(?:not|n't) (?:\w+ ){0,3})\bSOUND\b/.test(main)) return true;
	if (objects(main)) return false;
	const clauses = main.split(/[.;!\n]|[:,](?= no| all)| [—–-] /i).filter((clause) => clause.trim());
	const isSaid = [clauses[0], clauses.at(-1)].some((clause = "") => FOR.test(clause) || NOTHING_FOUND.test(clause));
	return (isSaid && !reservation.length) || undefined;
}

function isBlocking(issue: unknown): boolean {
	if (!isFields(issue)) return isGrave(asText(issue));
	if ("blocking" in issue) return asText(issue.blocking) === "true";
	return /^(block|critical|high)/i.test(asText(issue.severity));
}

export function readVote(lens: string, reply: string): Vote {
	const json = findObject(reply, ["verdict", "sound", "refuted"]);
	const lines = reply.split(/\r?\n/).filter((line) => line.trim());
	const ends = [...new Set([lines[0] ?? "", lines.at(-1) ?? ""])];
	const labelled = /\bverdict\W+(.+)/i.exec(reply)?.[1] ?? "";
	const candidates = json
		? [asText(json.verdict), asText(json.sound), { true: "no", false: "yes" }[asText(json.refuted)] ?? ""]
		: [labelled, ends.filter((line) => !BULLET.test(line)).join("\n")];
	const sound = candidates.map(isFor).find((each) => each !== undefined);
	if (sound === undefined) throw new Unusable('it has no "verdict" of SOUND or NEEDS_REVISION');
	const bullets = lines.flatMap((line) => BULLET.exec(line)?.[1] ?? []);
	const raised = json
		? asList(json.issues ?? json.objections ?? json.reason)
		: bullets.length > 0 || sound
			? bullets
			: [reply];
	const issues = raised.map((issue) => asText(isFields(issue) ? (issue.text ?? issue) : issue)).filter(Boolean);
	const heading = json ? isBlocking(json) : !sound && isGrave(candidates.join("\n"));
	// In prose, "critical" under a verdict for the plan is more often praise than an objection.
	return { lens, sound, issues, blocking: heading || ((!!json || !sound) && raised.some(isBlocking)) };
}
