// All the evidence that a project has, ready to be asked about any file.

import { type CoChange, readCoChange } from "./co-change.ts";
import type { History } from "./history.ts";
import type { IndexedFiles } from "./indexed-file.ts";
import { readNamesakes } from "./namesakes.ts";

export interface Graph {
	files: IndexedFiles;
	/** The files that import or name each file. */
	users: Map<string, string[]>;
	namesakes(file: string): string[];
	history: History;
	coChange: CoChange;
}

const ofFiles = new WeakMap<IndexedFiles, Omit<Graph, "history" | "coChange">>();
const ofHistory = new WeakMap<History, CoChange>();

function usersOf(files: IndexedFiles): Graph["users"] {
	const users: Graph["users"] = new Map();
	files.forEach(({ links }, file) => {
		for (const target of links) users.get(target)?.push(file) ?? users.set(target, [file]);
	});
	return users;
}

export function buildGraph(files: IndexedFiles, history: History): Graph {
	const structure = ofFiles.get(files) ?? { files, users: usersOf(files), namesakes: readNamesakes(files) };
	const coChange = ofHistory.get(history) ?? readCoChange(history);
	ofFiles.set(files, structure);
	ofHistory.set(history, coChange);
	return { ...structure, history, coChange };
}
