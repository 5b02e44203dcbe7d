// The Discussion Queue. Reading errs towards open: a row that we cannot understand is put to the user.
import { readField } from "./fields.ts";
import { checkbox, LABEL, type Line, wording } from "./lines.ts";

const STATUSES = [
	"open",
	"answered",
	"deferred",
	"research_requested",
	"plan_revision_requested",
	"accepted_risk",
] as const;
export type QuestionStatus = (typeof STATUSES)[number];

export interface QuestionOption {
	/** "A", where the option has a letter or a number. */
	key?: string;
	text: string;
	recommended: boolean;
}

export interface Question {
	/** As written, else `Q` and its position. */
	id: string;
	text: string;
	/** The word after the id, such as "scope". */
	type?: string;
	why?: string;
	affects?: string;
	verificationImpact?: string;
	options: QuestionOption[];
	/** The `Recommended:` field as written. */
	recommendation?: string;
	decision?: string;
	status: QuestionStatus;
	/** Flagged `blocks-execute-review`: deferring does not resolve it. */
	blocksReview: boolean;
	resolved: boolean;
	/** Its lines, for edits. */
	lines: [Line, ...Line[]];
}

const FIELD = /^(why|affects|verification impact|options?|recommended|decision|status|note|flags?|type)$/;
/** All that a row may say to be no question. docs/plan-file.md lists these in full. */
const NOTHING =
	/^[\s(_*|]*(none|n\/a|empty|nothing|no (open )?(questions|items))( yet| so far| for now| at this time)?[\s.)_*|]*$/i;
const HEAD = /^\[?(Q-?\d+)\b\]?[.)]?\s*/i;
const TYPE_AND_FLAGS = /^((?:[[(]?[a-z][\w/-]{0,30}[\])]?(?:,? |,|(?=:))){0,4}):\s*/;
const BLOCKING = /blocks[-_]execute[-_]review/i;

const fieldName = (line: Line): string | undefined =>
	checkbox(line) ? undefined : readField(line)?.name.match(FIELD)?.[0];

function startsRow(line: Line, row: Line | undefined, following: Line | undefined): boolean {
	if (fieldName(line) && row) return false;
	const text = wording(line);
	const asks = HEAD.test(text) || /[?？]/.test(text);
	if (line.kind === "heading") return asks;
	if (line.kind === "item") {
		if (row?.kind === "item")
			return (
				line.indent <= row.indent + 1 &&
				(row.ordinal === undefined || line.ordinal !== undefined || asks || !!checkbox(line))
			);
		return !row || (line.indent < 2 && (HEAD.test(text) || (row.kind === "text" && !/^[A-Z][:.)] /.test(text))));
	}
	const isTableRule = (each?: Line): boolean => /^\|[\s:|-]+$/.test(each?.text ?? "");
	if (line.kind !== "text" || line.indent >= 2) return false;
	if (text.startsWith("|")) return !isTableRule(line) && !isTableRule(following);
	return (asks && row?.kind !== "heading") || (!row && /^\[.?\]/.test(text));
}

function readOption(text: string, recommendation = ""): QuestionOption {
	const [, key, rest = text] =
		/^(?:option )?\(?([A-Z]|\d{1,2})(?: ?\(recommended\))?(?:[:.)]| [—–-]) +(.*)$/i.exec(text) ?? [];
	const plain = rest.replace(/\s?(?:[([]recommended[)\]]|[—–,-] recommended\.?$|^recommended:)/i, "").trim();
	const named = /^(?:option )?([A-Z]|\d{1,2})(?:$|[:.,)]| [(—–-]| because| since)/i.exec(recommendation)?.[1];
	const chosen = named
		? named.toUpperCase() === key?.toUpperCase()
		: recommendation.toLowerCase().startsWith(plain.toLowerCase());
	return { key, text: plain, recommended: chosen || /(?<!not )\brecommended\b/i.test(text) };
}

function readQuestion(lines: Question["lines"], position: number): Question {
	const [first, ...rest] = lines;
	const fields = new Map<string, string>();
	const options: string[] = [];
	const words = [wording(first)];
	let under: Line | undefined;
	for (const line of rest) {
		const name = fieldName(line);
		const inOptions = under && fieldName(under)?.startsWith("option") && line.indent > under.indent;
		if (name && !(inOptions && name === "recommended" && (readField(line)?.value.length ?? 0) > 2)) {
			under = line;
			fields.set(name, readField(line)?.value ?? "");
		} else if (
			line.kind === "item" &&
			(inOptions || !under || fieldName(under)?.startsWith("option") || /^[A-Z][:.)] /.test(wording(line)))
		) {
			options.push((line.ordinal ? `${line.ordinal}. ` : "") + wording(line));
		} else if (line.kind === "text" && !under && !options.length) {
			words.push(wording(line));
		}
	}
	if (!options.length)
		options.push(
			...(fields
				.get("options")
				?.split(/\s*[;|]\s*| \/ |,? (?=[B-Z][:)] )/)
				.filter(Boolean) ?? []),
		);

	const row = words.join(" ");
	const id = HEAD.exec(row);
	const afterId = row.slice(id?.[0].length);
	const head = TYPE_AND_FLAGS.exec(afterId);
	const written = fields.get("status")?.toLowerCase().replace(/[ -]/g, "_").replace(/^\W+/, "");
	const ticked = checkbox(first)?.mark === "x";
	const status =
		STATUSES.find((each) => written?.match(new RegExp(`^${each}(?![a-z?])`))) ?? (ticked ? "answered" : "open");
	const blocksReview = lines.some(({ text }) => BLOCKING.test(text));
	return {
		id: id?.[1]?.toUpperCase() ?? `Q${position}`,
		text: afterId.slice(head?.[0].length) || row,
		type: head?.[1]?.match(/[\w/-]+/g)?.find((word) => !BLOCKING.test(word)),
		why: fields.get("why"),
		affects: fields.get("affects"),
		verificationImpact: fields.get("verification impact"),
		options: options.map((option) => readOption(option, fields.get("recommended"))),
		recommendation: fields.get("recommended"),
		decision: fields.get("decision"),
		status,
		blocksReview,
		resolved: status === "deferred" ? !blocksReview : ticked || status === "answered" || status === "accepted_risk",
		lines,
	};
}

/** "None" is no question. "None of the clients send a key" is one, even if it wraps after its first word. */
function saysNothing([first, second]: Question["lines"]): boolean {
	const goesOn = second?.index === first.index + 1 && second.kind !== "code";
	return !goesOn && NOTHING.test(wording(first));
}

/** The questions among the lines of the queue's sections. */
export function readQuestions(lines: Line[]): Question[] {
	const rows: Question["lines"][] = [];
	let row: Question["lines"] | undefined;
	for (const [position, line] of lines.entries()) {
		if (line.kind === "blank" || line.kind === "rule") continue;
		if (line.kind !== "code" && startsRow(line, row?.[0], lines[position + 1])) {
			row = [line];
			if (wording(line)) rows.push(row);
		} else if (line.kind === "heading" && line.level < LABEL) row = undefined;
		else row?.push(line);
	}
	return rows.filter((each) => !saysNothing(each)).map((each, index) => readQuestion(each, index + 1));
}
