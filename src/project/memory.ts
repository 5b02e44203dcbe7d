// Project memory: a bounded map of a project's instructions, docs and active plans, with excerpts for a focus.
import { listPlans, planTitle } from "../plan/folder.ts";
import { progress } from "../plan/parse.ts";
import { displayPath } from "../workspace/paths.ts";
import { oneLine, printable } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { findExcerpts } from "./excerpts.ts";
import { isPlanFile, listFiles, readText } from "./files.ts";
import { kindOf } from "./kinds.ts";
import { scanHeadings } from "./languages/docs.ts";

const INSTRUCTIONS = /(^|\/)(AGENTS|CLAUDE)\.md$|^(\.github\/)?(CONTRIBUTING|copilot-instructions)\.md$/;
const DOCS_MAP = /^docs\/(readme|index)\.\w+$/i;

/** The most characters that each part may take. */
const BUDGET = { instructions: 2000, list: 500, map: 1500, docs: 3000, plans: 1000, excerpts: 4000 };

export interface MemoryRequest {
	/** A topic; the passages that say most about it are quoted. */
	focus?: string;
	/** Whether the reader has a text already: a file, which is then named but not quoted, or a part of an earlier map. */
	isKnown?: (text: string) => boolean;
}

/** As many of the lines as fit, and then a count of the others. `render` runs only for those that may be shown. */
function fitLines<T>(items: T[], budget: number, render: (item: T) => string): string {
	const lines: string[] = [];
	let used = 0;
	for (const item of items) {
		const line = render(item).slice(0, budget);
		used += line.length + 1;
		if (used > budget + 1) return [...lines, `(${items.length - lines.length} more lines)`].join("\n");
		lines.push(line);
	}
	return lines.join("\n");
}

const quote = (text: string, budget: number): string =>
	fitLines(text.trim().split(/\r?\n/), budget, (line) => `> ${line}`.trim());
const section = (title: string, body: string): string => body && `## ${title}\n${body}`;

function activePlans(workspace: Workspace, visible: Set<string>): string[] {
	return listPlans(workspace).flatMap(({ file, plan, archived }) => {
		const name = displayPath(workspace.root, file);
		if (archived || !plan || !visible.has(name)) return [];
		const { done, total } = progress(plan);
		return [`- ${name}: ${oneLine(planTitle(plan, file)).slice(0, 80)} (${done}/${total} steps done)`];
	});
}

/** Markdown of at most about 12,000 characters; empty if there is nothing to tell. */
export async function loadMemory(workspace: Workspace, request: MemoryRequest = {}): Promise<string> {
	const { focus, isKnown = () => false } = request;
	const files = await listFiles(workspace);
	const isPlan = isPlanFile(workspace);
	const depth = (file: string): number => file.split("/").length + (/^docs\/|^[^/]+$/.test(file) ? 0 : 100);
	const all = files.filter((file) => kindOf(file) === "doc" && !isPlan(file)).sort((a, b) => depth(a) - depth(b));
	const unread = (file: string | undefined): string => {
		const text = file ? readText(workspace, file) : "";
		return isKnown(text.trim()) ? "" : text;
	};
	const titled = (file: string): string => {
		const title = scanHeadings(readText(workspace, file, 4096))[0]?.title;
		return `- ${oneLine(file)}${title ? `: ${oneLine(title).slice(0, 60)}` : ""}`;
	};
	const instructions = all.filter((file) => INSTRUCTIONS.test(file));
	const main = instructions.find((file) => /^(AGENTS|CLAUDE)/.test(file));
	const map = all.find((file) => DOCS_MAP.test(file));
	const overview = [
		section(
			"Instructions",
			fitLines(instructions, BUDGET.list, (file) => `- ${file}${unread(file) ? "" : " (you have it already)"}`),
		),
		section(`${main}`, unread(main) && quote(unread(main), BUDGET.instructions)),
		section(`${map}`, unread(map) && quote(unread(map), BUDGET.map)),
		section(
			"Docs",
			fitLines(
				all.filter((file) => !INSTRUCTIONS.test(file)),
				BUDGET.docs,
				titled,
			),
		),
		section("Active plans", fitLines(activePlans(workspace, new Set(files)), BUDGET.plans, String)),
	];
	const quotable = all.filter((file) => file !== main && file !== map);
	const excerpts = focus?.trim() ? await findExcerpts(quotable, unread, focus) : undefined;
	const quoted = excerpts?.map(({ file, line, text }) => `${file}:${line}\n${quote(text, BUDGET.excerpts / 4)}`);
	const focused = quoted ? section("Excerpts", quoted.join("\n\n") || "No other doc speaks of that focus.") : "";
	const parts = [...overview, focused].map(printable);
	return parts.filter((part) => part && !isKnown(part)).join("\n\n");
}
