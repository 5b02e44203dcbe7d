// Which plan a file is. Its id outlives edits, archiving and a move by hand, and names all that is stored about it.
// The project's list of plans is only appended to, so that it needs no lock: a later line overrides an earlier one.
import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { arr, compile, lit, obj, type Static, str } from "@earendil-works/pi-schema";
import { remember, storeName } from "../workspace/identity.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { readPlan } from "./file.ts";
import type { Step } from "./parse.ts";

/** `marks` are the ids of its first steps, or their titles where they have none. */
const entrySchema = obj({ version: lit(1), id: str(), path: str(), marks: arr(str()) });
type Entry = Static<typeof entrySchema>;

const MAX_MARKS = 12;

const listFile = ({ store }: Workspace): string => path.join(store, "plans.jsonl");

let latest: { file: string; size: number; entries: Entry[] } | undefined;

/** Every line, newest first. */
function readLines(workspace: Workspace): Entry[] {
	const file = listFile(workspace);
	const size = statSync(file, { throwIfNoEntry: false })?.size;
	if (!size) return [];
	if (latest?.file === file && latest.size === size) return latest.entries;

	const { check } = compile(entrySchema);
	const entries: Entry[] = [];
	for (const line of readFileSync(file, "utf8").split("\n").reverse()) {
		try {
			const entry: unknown = JSON.parse(line);
			if (check(entry)) entries.push(entry);
		} catch {
			// An empty line, or one that a full disk cut short.
		}
	}
	latest = { file, size, entries };
	return entries;
}

/** The last word on each plan, newest first. */
function readEntries(workspace: Workspace): Entry[] {
	const byId = new Map<string, Entry>();
	for (const entry of readLines(workspace)) if (!byId.has(entry.id)) byId.set(entry.id, entry);
	return [...byId.values()];
}

/** The id of the last plan that was at `file`, wherever it is now. */
export function planOnceAt(workspace: Workspace, file: string): string | undefined {
	const name = displayPath(workspace.root, file);
	return readLines(workspace).find((entry) => entry.path === name)?.id;
}

/** A file that is no plan any more keeps its id. */
function stepsIn(workspace: Workspace, file: string): Step[] {
	try {
		return readPlan(workspace, file).steps;
	} catch {
		return [];
	}
}

/** The plan whose file is gone and whose steps are mostly in this one. */
function findMoved(workspace: Workspace, file: string, entries: Entry[]): Entry | undefined {
	const present = new Set(stepsIn(workspace, file).flatMap(({ id, title }) => [id, title]));
	return entries.find(({ marks, path: before }) => {
		const shared = marks.filter((mark) => present.has(mark)).length;
		return shared * 2 > marks.length && !existsSync(path.resolve(workspace.root, before));
	});
}

export function planId(workspace: Workspace, file: string): string {
	const entries = readEntries(workspace);
	const name = displayPath(workspace.root, file);
	const known = entries.find((entry) => entry.path === name) ?? (entries.length && findMoved(workspace, file, entries));
	if (known) return known.id;

	const label = path.basename(path.basename(file) === "README.md" ? path.dirname(file) : file);
	let id = storeName(file, label);
	while (entries.some((entry) => entry.id === id)) id = storeName(id, label);
	return id;
}

/** The folder under Pi's agent folder that holds what is kept about one plan. */
export function planStore(workspace: Workspace, file: string): string {
	return path.join(workspace.store, "plans", planId(workspace, file));
}

export function lastKnownFile(workspace: Workspace, id: string): string | undefined {
	const entries = readEntries(workspace);
	const own = entries.find((entry) => entry.id === id);
	const isOwnPath = own && entries.find((entry) => entry.path === own.path) === own;
	return isOwnPath ? path.resolve(workspace.root, own.path) : undefined;
}

export function notePlanMoved(workspace: Workspace, id: string, file: string): void {
	const known = readEntries(workspace).find((entry) => entry.id === id);
	const steps = stepsIn(workspace, file).slice(0, MAX_MARKS);
	const marks = steps.length ? steps.map((step) => step.id ?? step.title) : (known?.marks ?? []);
	const entry: Entry = { version: 1, id, path: displayPath(workspace.root, file), marks };
	if (JSON.stringify(entry) === JSON.stringify(known)) return;

	mkdirSync(workspace.store, { recursive: true, mode: 0o700 });
	appendFileSync(listFile(workspace), `\n${JSON.stringify(entry)}`, { mode: 0o600 });
}

/** Gives the plan's id, and writes down how to know it again. Call this when storing something about it. */
export function rememberPlan(workspace: Workspace, file: string): string {
	const id = planId(workspace, file);
	remember(workspace.root, workspace);
	notePlanMoved(workspace, id, file);
	return id;
}
