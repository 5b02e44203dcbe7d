// What each line of a file belongs to, in any language: a definition, found by its shape and ended by its indentation,
// or a doc's heading. A wrong guess costs only a worse cut or a missing label.
import { kindOf } from "../kinds.ts";
import { scanHeadings } from "../languages/docs.ts";

export interface Definition {
	name: string;
	/** Counted from 0. */
	line: number;
	/** The class, or the like, that it is in. */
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
const FUNCTION = String.raw`function\*?|def|defp|fn|fun|func|sub`;
const HOLDER = "class|struct|enum|trait|interface|impl|mod|module|defmodule|namespace|object";
/** Each is followed by what looks like a definition: `if len(a) > 0 {`, `} else if (a) {`, `return wrap(function (a) {`. */
const STATEMENT = /^\s*(if|else|for|while|switch|case|catch|return|match|go|defer|throw|await|new)\b/;

/** `pub(crate) async fn name`, `func (s *Server) name`, `def self.name` */
const afterKeyword = (keywords: string): RegExp =>
	new RegExp(
		String.raw`^\s*(?:[\w@]+(?:\([\w ]*\))? ){0,4}?(?:${keywords})(?:<[^>]*>)? (?:\([^()]*\) ?)?(?:self\.)?([\w$]+)`,
	);
/** `export const name`, at the margin. */
const CONSTANT = /^(?:export |pub )?(?:const|let|var|static) ([\w$]+) ?[:=]/;
/** `static int *name(int a) {`, `name = (a) => {`, `async name(` */
const BY_PARAMETERS =
	/^\s*(?:[\w<>[\],.*&:]+ \*?){0,5}([\w$#]+)(?:<.*>)?(?: ?[=:] ?(?:async )?(?:function ?)?)?\((?:[^()'"]*\)[^;()'"]*\{|[^();'"]*)$/;

const ANYWHERE = [afterKeyword(FUNCTION)];
/** Inside a function, these would be calls and local variables. */
const OUTSIDE_FUNCTIONS = [...ANYWHERE, BY_PARAMETERS, afterKeyword(`${HOLDER}|type`), CONSTANT];
const HOLDER_NAME = afterKeyword(HOLDER);

const COMMENT = /^\s*(\/\/|\/\*|\*( |\/|$)|#( |$)|-- )/;
/** What stands above a definition and belongs to it, besides comments. */
const ATTRIBUTE = /^\s*(@|#\[)/;
/** These may stand as far left as the definition that they are in: its end, a label, a line for the preprocessor. */
const CONTINUATION = /^\s*([)\]{}]|end\b|where\b|#\s*(if|el|endif)|(?!(else|try)\b)\w+:\s*$)/;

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
	if (line.length > MAX_DEFINITION_LENGTH || STATEMENT.test(line)) return undefined;
	for (const pattern of isInFunction ? ANYWHERE : OUTSIDE_FUNCTIONS) {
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

		const mayDefine = isOwnStatement && !isComment[at] && open.filter(({ isFunction }) => isFunction).length < 2;
		const name = mayDefine ? nameDefinedBy(line.trimEnd(), open.at(-1)?.isFunction ?? false) : undefined;
		if (name) {
			const definition = { name, line: at, parent: open.at(-1)?.definition };
			const holdsMethods = HOLDER_NAME.exec(line)?.[1] === name || line.endsWith("= {");
			open.push({ definition, indent, isFunction: !holdsMethods });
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
