// What each line of a file belongs to, in any language: a definition, found by its shape and ended by its indentation,
// or a doc's heading. A wrong guess costs only a worse cut or a missing label.
import { kindOf } from "../kinds.ts";
import { scanHeadings } from "../languages/docs.ts";

export interface Definition {
	name: string;
	/** Counted from 0. */
	line: number;
	/** The class, or the like, that it is in. Deeper definitions are part of theirs. */
	parent?: Definition;
}

const MAX_LABEL_LENGTH = 60;

/** `Cart.total` */
export function labelOf({ name, parent }: Definition): string {
	return (parent ? `${parent.name}.${name}` : name).slice(0, MAX_LABEL_LENGTH);
}

export interface Outline {
	/** For each line. */
	owners: (Definition | undefined)[];
	isComment: boolean[];
}

const MAX_DEFINITION_LENGTH = 200;
const KEYWORDS = String.raw`function\*?|def|defp|fn|fun|func|sub|class|struct|enum|trait|interface|type|impl|mod|module`;
const NOT_NAMES = "if|for|while|switch|catch|return|function";
const BY_KEYWORD = [
	// `pub(crate) async fn name`, `func (s *Server) name`, `def self.name`
	String.raw`^\s*(?:[\w@]+(?:\([\w ]*\))? ){0,4}?(?:${KEYWORDS})(?:<[^>]*>)? (?:\([^()]*\) ?)?(?:self\.)?([\w$]+)`,
	// `export const name`, at the margin
	String.raw`^(?:export |pub )?(?:const|let|var|static) ([\w$]+) ?[:=]`,
].map((source) => new RegExp(source));
const BEFORE_PARAMETERS = String.raw`^\s*(?:[\w<>\[\],.*&:]+ \*?){0,5}(?!(?:${NOT_NAMES})\b)([\w$#]+)(?:<.*>)?(?: ?[=:] ?(?:async )?)?\(`;
/** `static int *name(int a) {`, `name = (a) => {` */
const WITH_BODY = new RegExp(String.raw`${BEFORE_PARAMETERS}[^()'"]*\)[^;()'"]*\{$`);
/** `async name(`. Inside a function, that is a call. */
const UNCLOSED = new RegExp(`${BEFORE_PARAMETERS}[^();'"]*$`);
const HOLDS_METHODS = /\b(class|impl|struct|trait|interface|module|mod|enum|object)\b/;

const COMMENT = /^\s*(\/\/|\/\*|\*( |\/|$)|#( |$)|-- )/;
/** What stands above a definition and belongs to it, besides comments. */
const ATTRIBUTE = /^\s*(@|#\[)/;
/** These may stand as far left as the definition that they go on with, or end. */
const CONTINUATION = /^\s*([)\]{}]|end\b|where\b)/;

function commentLines(lines: string[], file: string): boolean[] {
	let isInDocstring = false;
	return lines.map((line) => {
		const quotes = file.endsWith(".py") ? line.split('"""').length - 1 : 0;
		const isComment = isInDocstring || quotes > 0 || COMMENT.test(line);
		if (quotes % 2) isInDocstring = !isInDocstring;
		return isComment;
	});
}

function nameDefinedBy(line: string, isInFunction: boolean): string | undefined {
	if (line.length > MAX_DEFINITION_LENGTH) return undefined;
	for (const pattern of [...BY_KEYWORD, WITH_BODY, ...(isInFunction ? [] : [UNCLOSED])]) {
		const name = pattern.exec(line)?.[1];
		if (name) return name;
	}
	return undefined;
}

function ownersInCode(lines: string[], isComment: boolean[]): Outline["owners"] {
	const owners: Outline["owners"] = [];
	const open: { definition: Definition; indent: number; isFunction: boolean }[] = [];
	for (const [at, line] of lines.entries()) {
		const indent = line.search(/\S/);
		const isOwnStatement = indent >= 0 && !CONTINUATION.test(line);
		while (isOwnStatement && indent <= (open.at(-1)?.indent ?? -1)) open.pop();

		const mayDefine = isOwnStatement && !isComment[at] && open.length < 2;
		const name = mayDefine ? nameDefinedBy(line.trimEnd(), open.at(-1)?.isFunction ?? false) : undefined;
		if (name) {
			const definition = { name, line: at, parent: open.at(-1)?.definition };
			open.push({ definition, indent, isFunction: !HOLDS_METHODS.test(line) });
			for (let above = at - 1; isComment[above] || ATTRIBUTE.test(lines[above] ?? ""); above--)
				owners[above] = definition;
		}
		owners[at] = open.at(-1)?.definition;
	}
	return owners;
}

function ownersInDoc(lines: string[]): Outline["owners"] {
	const titles = new Map(scanHeadings(lines.join("\n")).map(({ offset, title }) => [offset, title]));
	let owner: Definition | undefined;
	let offset = 0;
	return lines.map((line, at) => {
		const name = titles.get(offset);
		if (name) owner = { name, line: at };
		offset += line.length + 1;
		return owner;
	});
}

export function outlineOf(file: string, lines: string[]): Outline {
	if (kindOf(file) === "doc") return { owners: ownersInDoc(lines), isComment: [] };

	const isComment = commentLines(lines, file);
	return { owners: ownersInCode(lines, isComment), isComment };
}
