// Which project a folder is. Groundwork puts no mark of its own into a project, so it recognises one that has moved by
// what the folder brings along: its inode, and the first line of git's reflog.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { arr, lit, obj, type Static, str } from "@earendil-works/pi-schema";
import { agentFolder } from "./paths.ts";
import { readRecord, writeRecord } from "./records.ts";

export interface Identity {
	/** Stays the same when the project moves. It is part of each run's id. */
	id: string;
	/** The project's own folder under Pi's agent folder. It may not exist yet. */
	store: string;
}

const schema = obj({ version: lit(1), id: str(), root: str(), marks: arr(str()) });
type Known = Static<typeof schema> & Identity;

const MAX_MARKS = 6;

const hash = (text: string, length: number): string => createHash("sha256").update(text).digest("hex").slice(0, length);
const projectsFolder = (): string => path.join(agentFolder(), "groundwork", "projects");
const recordFile = (store: string): string => path.join(store, "project.json");

/** A file name that stands for a path: readable, and unique to it. */
export function storeName(file: string, label: string = path.basename(file)): string {
	return `${label.replace(/[^\w-]+/g, "-").slice(0, 40)}-${hash(file, 12)}`;
}

function marksOf(root: string): string[] {
	if (!existsSync(root)) return [];
	// The time of birth tells a new folder from the deleted one whose inode it has taken.
	const { ino, birthtimeMs } = statSync(root);
	const reflog = path.join(root, ".git", "logs", "HEAD");
	const [cloned] = existsSync(reflog) ? readFileSync(reflog, "latin1").split("\n", 1) : [];
	return [`${ino} ${birthtimeMs}`, ...(cloned ? [hash(cloned, 16)] : [])];
}

/** A damaged record hides no other project, and is written anew by `remember`. */
function readKnown(store: string): Known | undefined {
	try {
		const record = readRecord(recordFile(store), { version: 1, schema });
		return record && { ...record, store };
	} catch {
		return undefined;
	}
}

function knownProjects(): Known[] {
	const names = existsSync(projectsFolder()) ? readdirSync(projectsFolder()) : [];
	return names.flatMap((name) => readKnown(path.join(projectsFolder(), name)) ?? []);
}

/** What a project at `root` is first called. A later `copy` is for one whose path a project had that has moved away. */
function firstIdentity(root: string, copy = 0): Identity {
	const seed = copy ? `${root}\0${copy}` : root;
	return { id: hash(seed, 10), store: path.join(projectsFolder(), storeName(seed, path.basename(root))) };
}

function findMoved(root: string, projects: Known[]): Known | undefined {
	const marks = marksOf(root);
	const isOurs = (mark: string): boolean => marks.includes(mark);
	// If the folder that it was in still has those marks, this is a copy of it.
	return projects.find((project) => project.marks.some(isOurs) && !marksOf(project.root).some(isOurs));
}

/** `root` is a real path. */
export function identify(root: string): Identity {
	const usual = firstIdentity(root);
	if (readKnown(usual.store)?.root === root) return usual;

	const projects = knownProjects();
	const known = projects.find((project) => project.root === root) ?? findMoved(root, projects);
	if (known) {
		remember(root, known);
		return { id: known.id, store: known.store };
	}

	let copy = 0;
	const isTaken = ({ store }: Identity): boolean => projects.some((project) => project.store === store);
	while (isTaken(firstIdentity(root, copy))) copy++;
	return firstIdentity(root, copy);
}

/** Writes down where the project is. Call this when storing something that must follow it. */
export function remember(root: string, { id, store }: Identity): void {
	// Version 1 left some of what is below it open to other users.
	if (existsSync(store)) chmodSync(store, 0o700);

	const known = readKnown(store);
	const marks = marksOf(root);
	if (known?.root === root && marks.every((mark) => known.marks.includes(mark))) return;

	const all = [...new Set([...marks, ...(known?.marks ?? [])])].slice(0, MAX_MARKS);
	writeRecord(recordFile(store), { version: 1, id, root, marks: all });
}

/** Where the project `id` was last seen. */
export function rootOfProject(id: string): string | undefined {
	return knownProjects().find((project) => project.id === id)?.root;
}
