// What the shell's own syntax can do with no program's help: redirect, assign, and evaluate text.
import type { ParameterExpansionPart, ParsedScript, Redirect, SyntaxNode } from "unbash";
import type { Variables } from "./variables.ts";
import { READ, unknown, type Verdict, write } from "./verdict.ts";
import { type Arg, isInScratch, opaque } from "./words.ts";

const EVALUATES = unknown("can evaluate text as a command");

export const isSink = ({ value }: Arg): boolean => /^\/dev\/(null|stdout|stderr|fd\/[12])$/.test(value ?? "");

export function judgeErrors({ errors }: ParsedScript): Verdict {
	return errors?.[0] ? write(`is not valid shell: ${errors[0].message}`) : READ;
}

export function judgeRedirect({ operator, descriptor }: Redirect, target: Arg): Verdict {
	if (operator === "<" || operator === "<&") {
		// Bash opens /dev/tcp for writing too, so no other descriptor may come to hold an input.
		const isPlain = operator === "<" && !descriptor && !/^\/dev\/(tcp|udp)/.test(target.prefix);
		return isPlain ? READ : unknown("opens a descriptor or a connection");
	}
	if (operator === ">&" && /^(\d+|-)$/.test(target.value ?? ""))
		return /^[12-]$/.test(target.prefix) ? READ : unknown("writes to another descriptor");
	if (isSink(target)) return READ;
	if (isInScratch(target) || target.text.startsWith(">(")) return unknown("writes to a scratch file or a process");
	return write("redirects output into a file");
}

function judgeExpansion(node: ParameterExpansionPart, variables: Variables): Verdict {
	const { text, operation, index } = node;
	if (index && !/^[@*]$/.test(index.text)) variables.count(text, index.text);
	if (operation?.type === "Slice")
		for (const bound of [operation.offset, operation.length]) variables.count(text, bound?.text ?? "");
	if (operation?.type === "Default" && operation.operator.endsWith("="))
		variables.bind(text, node.parameter, [opaque(text)]);
	const isUnread = operation?.type === "Transform" || operation?.type === "Unknown";
	// Inside double quotes, bash runs a substitution that single quotes seem to protect; and the parser misses
	// one that a line break splits.
	const hidesCommand = /^[^']*'.*(\$[({[]|`)|\\\n/s.test(text);
	return node.prefix === "!" || isUnread || hidesCommand ? EVALUATES : READ;
}

/** A net under the parser, which takes `x=($(rm a))b` for plain text. */
function judgePlainText(text: string): Verdict {
	if (!/[$`(]/.test(text)) return READ;
	const unescaped = text.replace(/\\(.)/gs, (_escape, next) => (next === "\n" ? "" : "_"));
	return /\$[({[]|`|^\(.*[<>]\(/s.test(unescaped) ? EVALUATES : READ;
}

/** Judges one node without its children. `part` is its source text. */
export function judgeSyntax(node: SyntaxNode, part: string, variables: Variables): Verdict {
	switch (node.type) {
		case "ParameterExpansion":
			return judgeExpansion(node, variables);
		case "Word":
			return node.parts ? READ : judgePlainText(node.text);
		case "Literal":
			return judgePlainText(node.text);
		case "ArithmeticWord":
			variables.count(part, node.value);
			return READ;
		case "TestBinary":
			if (/^-(eq|ne|lt|le|gt|ge)$/.test(node.operator))
				for (const side of [node.left, node.right]) variables.count(part, side.text);
			return READ;
		case "TestUnary":
			return /^-[vR]$/.test(node.operator) && !/^\w+$/.test(node.operand.text) ? EVALUATES : READ;
		case "ArithmeticCommandExpansion":
		case "FileDescriptorVariable":
		case "ExtendedGlob":
		case "LocaleString":
			return EVALUATES;
		case "Function":
			// Only the real `read` may be given another IFS.
			return node.name.value === "read" ? unknown("redefines read") : READ;
		case "Coproc":
		case "Select":
			return unknown("is shell syntax that the analysis does not follow");
		default:
			return READ;
	}
}
