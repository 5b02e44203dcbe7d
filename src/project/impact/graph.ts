// All the evidence that a project has, ready to be asked about any file.
import type { Workspace } from "../../workspace/workspace.ts";
import type { History } from "../history.ts";
import type { IndexedFiles, ProjectIndex } from "../project-index.ts";
import { type CoChange, readCoChange } from "./co-change.ts";
import { type Links, resolveLinks } from "./links.ts";
import { readNamesakes } from "./names.ts";

export interface Graph {
	files: IndexedFiles;
	links: Links;
	namesakes(file: string): string[];
	coChange: CoChange;
}

const ofFiles = new WeakMap<IndexedFiles, Omit<Graph, "coChange">>();
const ofHistory = new WeakMap<History, CoChange>();

function withStandIns(files: IndexedFiles, absent: string[]): IndexedFiles {
	const all = new Map(files);
	for (const file of absent) all.set(file, { stamp: "", mentions: [], names: [] });
	return all;
}

/** `absent` files, deleted or not yet written, are taken to exist, so that imports of them still lead somewhere. */
export async function buildGraph(workspace: Workspace, index: ProjectIndex, absent: string[]): Promise<Graph> {
	const files = absent.length ? withStandIns(index.files, absent) : index.files;
	const structure = ofFiles.get(files) ?? {
		files,
		links: await resolveLinks(workspace, files),
		namesakes: readNamesakes(files.keys()),
	};
	const coChange = ofHistory.get(index.history) ?? readCoChange(index.history);
	ofFiles.set(files, structure);
	ofHistory.set(index.history, coChange);
	return { ...structure, coChange };
}
