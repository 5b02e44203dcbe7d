// The one tokeniser, for code, prose, paths and requests. There is no list of words to skip: how little a common word
// says is measured where it is searched for.
import { stemmer } from "stemmer";

/** Letters and digits, with the hyphens and underscores that join them: `max-count`, `parse_query`, `HTTPServer`. */
const WORD = /[\p{L}\p{M}\p{N}_]+(?:-[\p{L}\p{M}\p{N}_]+)*/gu;
/** These scripts put no spaces between words, or join endings on. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}`;
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
const PART = new RegExp(
	String.raw`[${UNSPACED}]+|\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?\p{Ll}+\p{N}*|(?:(?![${UNSPACED}])[\p{Lo}\p{M}])+|\p{N}+`,
	"gu",
);
/** A longer word is a hash or encoded data. */
const MAX_WORD_LENGTH = 80;

export function wordsOf(text: string): string[] {
	return text.match(WORD) ?? [];
}

/** The parts of a word, in lower case and without accents: `http` and `server` for `HTTPServer`. */
export function partsOf(word: string): string[] {
	const plain = /^[\w-]*$/.test(word)
		? word
		: word
				.normalize("NFKD")
				.replace(/[\u0300-\u036f]/g, "")
				.normalize();
	const parts = plain.match(PART) ?? [];
	return parts.flatMap((part) => {
		if (IS_UNSPACED.test(part))
			return part.length > 1 ? [...part].slice(1).map((_, at) => part.slice(at, at + 2)) : part;
		return part.length > MAX_WORD_LENGTH ? [] : part.toLowerCase();
	});
}

/** The term that parts make together. So "rate limits", `rateLimit`, `RATE_LIMIT` and `ratelimit` share one. */
export function termOf(...parts: string[]): string {
	return stemmer(parts.join(""));
}

/** The terms of several parts in a row: each two neighbours, and all of them. */
export function compoundsOf(parts: string[]): string[] {
	if (parts.some((part) => IS_UNSPACED.test(part))) {
		const spaced = parts.filter((part) => !IS_UNSPACED.test(part));
		return compoundsOf(spaced);
	}
	const pairs = parts.slice(1).map((part, at) => termOf(parts[at] ?? "", part));
	return parts.length > 2 ? [...pairs, termOf(...parts)] : pairs;
}

/** The terms of one word: its parts and its compounds. */
export function termsOfWord(word: string): string[] {
	const parts = partsOf(word);
	return [...parts.map((part) => termOf(part)), ...compoundsOf(parts)];
}
