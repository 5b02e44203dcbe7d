// Docs. A mention is a path that a doc links or names; one from its traceability block has the field and a tab before it.
import { folderOf, joinPath } from "../files.ts";
import { nameOf, withoutExtension } from "../kinds.ts";
import { linkPath, readTraceability } from "../traceability.ts";
import { captures, firstOf, type Language } from "./language.ts";

const LINK = /\]\((?:<([^<>\n]+)>|([^\s()]+))|\[\[([^[\]|\n]+)|`([^`\n]{1,200}\.\w{1,8})`/g;
const URL = /\bhttps?:\/\/[^\s)]+/g;
const WORD = /[\p{L}\p{M}\p{N}_@./-]+/gu;
const PATH = /^(.+\.[a-z]\w{0,7})\.*$/i;
const FENCED = /^[ \t]*(`{3,}|~{3,})[\s\S]*?(?:^[ \t]*\1|$(?![\s\S]))/gm;
const HEADING = /^#{1,6}[ \t]+(.{1,200})|^(\S.{0,200})\r?\n(?:={3,}|-{3,}|~{3,})\r?$/gm;
const FRONT_MATTER = /^---\r?\n[\s\S]*?\n---\r?\n/;

/** The headings of a doc, with where each starts. */
export function scanHeadings(text: string): { title: string; offset: number }[] {
	const blank = (part: string): string => " ".repeat(part.length - 1).concat("\n");
	const prose = text.replace(FRONT_MATTER, blank).replace(FENCED, blank);
	return Array.from(prose.matchAll(HEADING), (match) => ({
		title: (match[1] ?? match[2] ?? "").replace(/ #+$/, "").trim(),
		offset: match.index,
	}));
}

export function tracedField(mention: string): string {
	return mention.slice(0, Math.max(mention.indexOf("\t"), 0));
}

export const docs: Language = {
	scan(text) {
		const local = text.replace(URL, "");
		const traced = readTraceability(text).targets.map(({ field, target }) => `${field}\t${linkPath(target)}`);
		const named = (local.match(WORD) ?? []).flatMap((word) => (word.includes(".") && PATH.exec(word)?.[1]) || []);
		const linked = captures(local, LINK).map((target) => linkPath(target).replaceAll("\t", " "));
		return { mentions: [...traced, ...linked, ...named], names: scanHeadings(text).map(({ title }) => title) };
	},

	resolver(layout) {
		const byName = Map.groupBy(layout.files.keys(), (file) => withoutExtension(nameOf(file)));
		return (file, mention) => {
			const target = mention.slice(mention.indexOf("\t") + 1);
			const places = [joinPath(folderOf(file), target), joinPath(target)];
			const exact = firstOf(layout, [...places, ...places.map((place) => `${place}.md`), `${places[0]}/README.md`]);
			if (exact.length || !target) return target ? exact : [];
			const ending = (byName.get(withoutExtension(nameOf(target))) ?? []).filter(
				(each) => each.endsWith(`/${target}`) || each.endsWith(`/${target}.md`),
			);
			return ending.length === 1 ? ending : [];
		};
	},
};
