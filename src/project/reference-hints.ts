// What a request points at: `[[references]]`, and words that are plainly names of something in the project.
import type { Settings } from "../workspace/settings.ts";
import { kindOf } from "./kinds.ts";

export interface Hint {
	/** As the request has it. */
	written: string;
	target: string;
	heading?: string;
	/** `explicit` is a `[[reference]]`. The others are guesses, so they match less freely and fail in silence. */
	kind: "explicit" | "path" | "name" | "quoted";
}

const COMMON_WORDS =
	`agent agents api app auth build change check cli client code config data default docs document error
	example feature file files fixme help html http https index info issue json license list main name none note notes
	null page plan plans please project read readme server setup source spec step steps task test tests text that this
	todo tool true type types update urgent user utils value warning with yaml node.js next.js vue.js github javascript
	typescript`.split(/\s+/);

const EXPLICIT = /\[\[(?!\s)([^[\]|\n]{1,200})(?:\|[^[\]\n]{0,200})?\]\]/g;
const NOT_PROSE = /```[\s\S]*?```|\b[a-z]{2,10}:\/\/\S+/g;
const QUOTED =
	/"([^"\n]{2,80})"|`([^`\n]{2,200})`|(?<![\p{L}\p{N}])'([^'\n]{2,80})'(?![a-z])|[“‘«„「『《]([^”’»“」』》\n]{2,80})[”’»“」』》]/gu;
const TOKEN = /[\p{L}\p{M}\p{N}_./-]+/gu;
/** Ends at its extension, since some languages join the next word on without a space. */
const FILE = /^(.+\.[A-Za-z][A-Za-z\d]{0,7})(?![\w/])/;
const NAME =
	/\b(?:[A-Z][A-Z\d]{3,}|[A-Za-z][A-Za-z\d]*(?:_[A-Za-z\d]+)+|[A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+|[A-Z]{2,}(?:[A-Z][a-z\d]{2,})+)\b|^\p{Lu}+(?:_\p{Lu}+)+/gu;

/** A name without its case, accents and separators: `PLAN_MODE`, `plan-mode` and "Plan mode" are one. */
export function fold(name: string): string {
	if (/^\w*$/.test(name)) return name.toLowerCase().replaceAll("_", "");
	const plain = name.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
	return plain
		.toLowerCase()
		.replace(/[^\p{L}\p{M}\p{N}]/gu, "")
		.normalize();
}

function naturalHints(prose: string): Hint[] {
	const hint = (kind: Hint["kind"], written: string): Hint => ({ kind, written, target: written });
	const pathIn = (token: string): string | undefined => {
		const file = FILE.exec(token)?.[1];
		if (file && (file.includes("/") || kindOf(file) !== "other")) return file;
		return /.\/./.test(token) ? token.replace(/\.+$/, "") : undefined;
	};
	const quoted = Array.from(prose.matchAll(QUOTED), (match) => match.slice(1).join("").trim());
	const tokens = (prose.replace(QUOTED, (all) => (/\s/.test(all) ? all : " ")).match(TOKEN) ?? []).filter(
		({ length }) => length <= 200,
	);
	return [
		...quoted.map((text) => hint(pathIn(text) === text ? "path" : "quoted", text)),
		...tokens.flatMap((token) => {
			const file = pathIn(token);
			return file ? [hint("path", file)] : (token.match(NAME) ?? []).map((name) => hint("name", name));
		}),
	];
}

/** Each thing once, the explicit ones first. Without `fuzzy` there are no others. */
export function findHints(request: string, settings: Settings, fuzzy: boolean): Hint[] {
	const common = new Set([...COMMON_WORDS, ...settings.commonWords].map(fold));
	for (const word of settings.uncommonWords) common.delete(fold(word));
	const prose = request.replace(NOT_PROSE, " ");
	const explicit = Array.from(prose.matchAll(EXPLICIT), ([, inside = ""]): Hint => {
		const [target = "", heading] = inside.split(/#(.*)/).map((part) => part.trim());
		return { kind: "explicit", written: `[[${inside.trim()}]]`, target, heading };
	});
	const natural = fuzzy ? naturalHints(prose.replace(EXPLICIT, " ")) : [];
	const all = [...explicit, ...natural.filter(({ target }) => !common.has(fold(target)))];
	return [...Map.groupBy(all, ({ target, heading }) => `${target}#${heading}`).values()].flatMap((same) =>
		same.slice(0, 1),
	);
}
