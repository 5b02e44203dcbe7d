// Project memory: a bounded map of a project's instructions, docs and active plans, with excerpts for a focus.
import { listPlans, planTitle } from "../plan/folder.ts";
import { progress } from "../plan/parse.ts";
import { displayPath } from "../workspace/paths.ts";
import { fitLines, oneLine, printable } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isPlanFile, listFiles, readText } from "./files.ts";
import { kindOf } from "./kinds.ts";
import { scanHeadings } from "./languages/docs.ts";
import { locate } from "./locate/locate.ts";
import { linesOf } from "./locate/passages.ts";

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

/** The passages of the docs that say most about the focus, the best first. */
async function excerptsOn(workspace: Workspace, focus: string, docs: Set<string>): Promise<string[]> {
	// Quoting adds a little to each line.
	const budget = BUDGET.excerpts * 0.9;
	const located = await locate(workspace, focus, { budget, among: (file) => docs.has(file), onlyMatching: true });
	return located
		.flatMap(({ path, ranges }) => ranges.map((range) => ({ path, ...range })))
		.sort((a, b) => b.score - a.score)
		.map(({ path, first, last }) => {
			const text = linesOf(readText(workspace, path))
				.slice(first - 1, last)
				.join("\n");
			return `${oneLine(path)}:${first}\n${quote(text, BUDGET.excerpts)}`;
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
	const quotable = new Set(all.filter((file) => file !== main && file !== map));
	const excerpts = focus?.trim() ? await excerptsOn(workspace, focus, quotable) : undefined;
	const quoted = excerpts?.filter((excerpt) => !isKnown(excerpt));
	const focused = quoted ? section("Excerpts", quoted.join("\n\n") || "No other doc speaks of that focus.") : "";
	const parts = [...overview, focused].map(printable);
	return parts.filter((part) => part && !isKnown(part)).join("\n\n");
}
