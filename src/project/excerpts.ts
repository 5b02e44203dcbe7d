// The passages of the docs that say most about a topic.
import { scanHeadings } from "./languages/docs.ts";
import { forEachPaced } from "./pace.ts";

const MAX_EXCERPTS = 4;
const MAX_DOCS = 3000;
const MAX_TERMS = 12;
/** How far into a long section its first hit may lie before the excerpt starts there instead. */
const LEAD = 600;

export interface Excerpt {
	file: string;
	line: number;
	/** From its start to the end of its section. */
	text: string;
}

/** The topic's words, in any script, each cut to a stem that its other forms share. */
function termsOf(topic: string): string[] {
	const segments = [
		...new Intl.Segmenter(undefined, { granularity: "word" }).segment(topic.slice(0, 500).replaceAll("_", " ")),
	];
	const words = segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment.toLowerCase());
	const telling = words.filter((word) => !/^([a-z]{1,2}|the|and|for|how|what|with|does|this|that|about)$/.test(word));
	return [...new Set(telling.map((word) => word.replace(/(?<=\w{4})(ing|ed|s)$/, "")))].slice(0, MAX_TERMS);
}

export async function findExcerpts(docs: string[], read: (file: string) => string, topic: string): Promise<Excerpt[]> {
	const terms = termsOf(topic);
	const sections: (Excerpt & { hits: number[] })[] = [];
	await forEachPaced(docs.slice(0, MAX_DOCS), (file) => {
		const text = read(file);
		const whole = `${file} ${text}`.toLowerCase();
		if (!terms.some((term) => whole.includes(term))) return;
		const headings = [{ title: "", offset: 0 }, ...scanHeadings(text)];
		let line = 1;
		for (const [index, { title, offset }] of headings.entries()) {
			const body = text.slice(offset, headings[index + 1]?.offset);
			const [lower, label] = [body.toLowerCase(), `${file} ${title}`.toLowerCase()];
			const hits = terms.map((term) => Math.log1p(lower.split(term).length - 1) + Number(label.includes(term)));
			const first = Math.min(...terms.map((term) => lower.indexOf(term)).filter((at) => at >= 0));
			const start = first > LEAD && first < Infinity ? body.lastIndexOf("\n", first) + 1 : 0;
			const linesIn = (part: string): number => part.split("\n").length - 1;
			if (hits.some(Boolean) && body.trim().length > title.length + 7)
				sections.push({ file, line: line + linesIn(body.slice(0, start)), text: body.slice(start), hits });
			line += linesIn(body);
		}
	});
	const rarity = terms.map((_, term) =>
		Math.log(1 + sections.length / (sections.filter(({ hits }) => hits[term]).length || 1)),
	);
	const scoreOf = ({ hits }: { hits: number[] }): number =>
		hits.reduce((sum, hit, term) => sum + Math.sqrt(hit) * (rarity[term] ?? 0), 0);
	return sections
		.sort((a, b) => scoreOf(b) - scoreOf(a))
		.slice(0, MAX_EXCERPTS)
		.map(({ file, line, text }) => ({ file, line, text }));
}
