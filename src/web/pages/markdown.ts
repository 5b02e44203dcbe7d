// Markdown from a repo or a model, kept inert: HTML stays text, no image is loaded, and only web links can be followed.
import { raw } from "hono/html";
import MarkdownIt from "markdown-it";
import { printable } from "../../workspace/text.ts";
import type { Html } from "./parts.ts";

const parser = new MarkdownIt({ html: false, linkify: false });
const { rules } = parser.renderer;
const { escapeHtml } = parser.utils;

rules.image = (tokens, index) => `<span class="muted">[image: ${escapeHtml(tokens[index]?.content ?? "")}]</span>`;
rules.link_open = (tokens, index) => {
	const href = escapeHtml(String(tokens[index]?.attrGet("href")));
	const isWeb = /^(https?:\/\/|mailto:)/i.test(href);
	return isWeb ? `<a href="${href}" target="_blank" rel="noopener noreferrer">` : `<a title="${href}">`;
};
// Alignment comes as a style attribute, which the content security policy forbids.
rules.th_open = () => "<th>";
rules.td_open = () => "<td>";

/** Task boxes are found in the output, where `<li>` can only be ours. */
export function markdown(text: string): Html {
	const boxed = (_all: string, paragraph = "", mark: string): string =>
		`<li class="task${mark === " " ? "" : " ticked"}">${paragraph}`;
	return raw(parser.render(printable(text)).replace(/<li>(\n<p>)?\[([ xX])\] /g, boxed));
}

export function inlineMarkdown(text: string): Html {
	return raw(parser.renderInline(printable(text)));
}

/** Lines without the indentation that they share. */
export function dedent(lines: string[]): string {
	const indents = lines.filter((line) => line.trim()).map((line) => line.length - line.trimStart().length);
	const shared = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
	return lines.map((line) => line.slice(shared)).join("\n");
}
