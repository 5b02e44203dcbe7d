// A diff, file by file. Each file has its own limit, so that a long one hides no other.
import { html } from "hono/html";
import type { DiffLine, FileDiff } from "../../checkout/patch.ts";
import { readPatch, SIGNS, tagsOf } from "../../service/handoff.ts";
import { revisionOf } from "../../service/review.ts";
import { printable } from "../../workspace/text.ts";
import type { Html } from "./parts.ts";

export interface DiffOptions {
	/** The path of a file to show in full, although it is folded or long. */
	unfolded?: string;
	/** Whether a click on a line comments on it. */
	comments?: boolean;
}

const MAX_FILE_LINES = 3000;
const MAX_LINES = 20_000;

function row({ kind, text, line }: DiffLine): Html {
	const shown = printable(SIGNS[kind] + text);
	if (kind === "hunk") return html`<span class="hunk">${shown}</span>`;
	if (kind === "added") return html`<ins data-line="${line}">${shown}</ins>`;
	return kind === "removed"
		? html`<del data-line="${line}">${shown}</del>`
		: html`<span data-line="${line}">${shown}</span>`;
}

const rows = (lines: DiffLine[]): Html => html`<div class="diff">${lines.map(row)}</div>`;

function card(file: FileDiff, isOpen: boolean, { comments }: DiffOptions): Html {
	const { path, from, added, removed, folded, lines } = file;
	// By its path, so that it stays folded or open when other files come and go.
	const id = `file-${revisionOf({ text: path })}`;
	const tags = [...tagsOf(file), ...(isOpen || folded ? [] : ["long"])].join(", ");
	const unfold = html`<p class="prose"><a href="?file=${encodeURIComponent(path)}#${id}">Show its ${lines.length} lines</a></p>`;
	return html`<details id="${id}" class="card" data-path="${comments && path}" ${isOpen && "open"}>
		<summary><code>${from && `${printable(from)} → `}${printable(path)}</code><span class="muted">${tags}</span>
		<span class="tally"><span class="good">+${added}</span> <span class="bad">−${removed}</span></span>
		${comments && html`<button class="small" data-comments>Comment</button>`}
		</summary>${lines.length > 0 && (isOpen ? rows(lines) : unfold)}</details>`;
}

export function filesView(files: FileDiff[], options: DiffOptions = {}): Html {
	let room = MAX_LINES;
	const cards = files.map((file) => {
		const fits = !file.folded && file.lines.length <= Math.min(MAX_FILE_LINES, room);
		if (fits) room -= file.lines.length;
		return card(file, fits || file.path === options.unfolded, options);
	});
	return html`${cards}`;
}

/** The bare hunks between two texts of a plan. */
export function hunksView(patch: string): Html {
	return html`<div class="card">${rows(readPatch(patch).flatMap(({ lines }) => lines))}</div>`;
}
