// What can be known of a shell word before it runs. Whatever cannot be known may be anything, a flag included.
import type { Word, WordPart } from "unbash";

export interface Arg {
	/** As it was written. */
	text: string;
	/** The one word that it becomes, where that is certain. */
	value?: string;
	/** What every word that it becomes starts with. */
	prefix: string;
	/** Whether it may become several words, or none. */
	many: boolean;
}

export interface Knowledge {
	/** What a variable is known to hold. */
	variable(name: string): Arg | undefined;
	/** No file here has a name that starts with a dash, so a pattern cannot become a flag. */
	undashed: boolean;
}

export const literal = (value: string, text: string = value): Arg => ({ text, value, prefix: value, many: false });
export const opaque = (text: string, prefix = "", many = false): Arg => ({ text, prefix, many });

export const mayBeFlag = ({ value, prefix }: Arg): boolean => value === undefined && /^(-|$)/.test(prefix);

/** The word as a person would read it: its value where known, else its text. */
export const spelled = ({ value, text }: Arg): string => value ?? text;

export const isInScratch = ({ text }: Arg): boolean => /^"?\$(TMPDIR|\{TMPDIR(:-[\w/]*)?\})"?(\/|$)/.test(text);

export const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function variableName(part: WordPart): string | undefined {
	if (part.type === "SimpleExpansion") return part.text.slice(1);
	const isPlain = part.type === "ParameterExpansion" && !part.prefix && !part.index && !part.operation;
	return isPlain ? part.parameter : undefined;
}

/** An unquoted expansion is split into words, of which the later ones start with anything. */
const SPLIT = opaque("", "", true);

function readPart(part: WordPart, quoted: boolean, knowledge: Knowledge): Arg[] {
	switch (part.type) {
		case "Literal":
		case "SingleQuoted":
			return [literal(part.value)];
		case "AnsiCQuoted":
			// Bash ends the string at an escaped NUL.
			return [part.value.includes("\0") ? opaque(part.text) : literal(part.value)];
		case "DoubleQuoted":
			return part.parts.flatMap((inner) => readPart(inner, true, knowledge));
		case "Glob":
		case "BraceExpansion":
			return [/[$`]/.test(part.text) ? SPLIT : opaque(part.text, "", true)];
		case "ProcessSubstitution":
			return [opaque(part.text, "/dev/fd/")];
		default: {
			const known =
				part.text === "$PWD" || part.text === "$HOME"
					? opaque(part.text, "/")
					: knowledge.variable(variableName(part) ?? "");
			if (quoted && known) return [known];
			if (quoted) return [/^\$(@|\{.*@)/s.test(part.text) ? SPLIT : opaque(part.text)];
			return [known && /^[\w./:=+-]+$/.test(spelled(known)) ? known : SPLIT];
		}
	}
}

export function readWord(word: Word, knowledge: Knowledge): Arg {
	const { text, parts } = word;
	// `~-` and `~+` stand for variables.
	if (/^~[^/]/.test(text)) return opaque(text);
	if (!parts) return literal(word.value, text);
	const pieces = parts.flatMap((part) => readPart(part, false, knowledge));
	if (pieces.includes(SPLIT)) return opaque(text, "", true);
	if (parts[0]?.type === "Glob" && knowledge.undashed) return opaque(text, ".", true);
	const open = pieces.findIndex(({ value }) => value === undefined);
	const prefix = (open < 0 ? pieces : pieces.slice(0, open + 1)).map((piece) => piece.prefix).join("");
	const many = pieces.some((piece) => piece.many);
	return open < 0 ? literal(prefix, text) : opaque(text, prefix, many);
}
