import { html } from "hono/html";
import { printable } from "../../workspace/text.ts";
import { type Html, notice } from "./parts.ts";

const MAX_LINES = 5000;

function row(line: string): Html {
	const text = printable(line);
	if (line.startsWith("+")) return html`<ins>${text}</ins>`;
	if (line.startsWith("-")) return html`<del>${text}</del>`;
	return html`<span class="${line.startsWith("@@") && "hunk"}">${text || " "}</span>`;
}

function file(section: string, index: number): Html {
	const start = section.search(/^@@/m);
	const rows = start < 0 ? [] : section.slice(start).trimEnd().split("\n");
	const body = html`<div class="diff">${rows.map(row)}</div>`;
	const head = section.slice(0, start < 0 ? undefined : start);
	const name = /^diff --git .* "?b\/(.*?)"?$/m.exec(head)?.[1];
	if (!name) return html`<div class="card">${body}</div>`;
	const tally = (sign: string): number => rows.filter((line) => line.startsWith(sign)).length;
	const kind = /^(new file|deleted|rename|GIT binary|Binary)/m.exec(head)?.[1]?.replace("GIT ", "").toLowerCase();
	return html`<details id="file-${index}" class="card" open><summary><code>${printable(name)}</code>
		<span class="muted">${kind}</span>
		<span class="tally"><span class="good">+${tally("+")}</span> <span class="bad">−${tally("-")}</span></span>
		</summary>${body}</details>`;
}

/** A unified diff: git's, file by file, or one of bare hunks. */
export function diffView(patch: string): Html {
	const lines = patch.split("\n", MAX_LINES + 1);
	const sections = lines
		.slice(0, MAX_LINES)
		.join("\n")
		.split(/^(?=diff --git )/m);
	return html`${sections.map(file)}
		${lines.length > MAX_LINES && notice("warn", `Only the first ${MAX_LINES} lines are shown.`)}`;
}
