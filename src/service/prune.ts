// What Groundwork has stored for a project, and freeing what no work depends on. A run's log, its patch, its
// conversations and its branch always stay.
import { existsSync } from "node:fs";
import path from "node:path";
import { copiesIn, folderOfCopy } from "../checkout/copy/folders.ts";
import { findUnsaved } from "../checkout/copy/landing.ts";
import { withoutCarried } from "../checkout/copy/left-behind.ts";
import { agentsWork } from "../checkout/copy/leftovers.ts";
import { abandonedCopies } from "../checkout/copy/scratch-copy.ts";
import { Worktree } from "../checkout/copy/worktree.ts";
import { look } from "../checkout/entries.ts";
import { checkpointsFolder, snapshotsFolder } from "../checkout/snapshots/store.ts";
import { removedFolder } from "../guard/housekeeping.ts";
import { planOf } from "../run/execution.ts";
import { EXPIRY_MS, hasEnded } from "../run/expiry.ts";
import { shortId } from "../run/ids.ts";
import { changesIn } from "../run/schedule.ts";
import type { RunLog } from "../run/store.ts";
import { describeError } from "../workspace/errors.ts";
import { listFolder, removeFolder, sizeOf } from "../workspace/folders.ts";
import { realPath } from "../workspace/paths.ts";
import { listSome, oneLine } from "../workspace/text.ts";
import { plansWithProgress } from "./plans.ts";
import type { Service } from "./service.ts";

export interface Stored {
	kind: "snapshots" | "worktree" | "removed files" | "scratch copy";
	path: string;
	bytes: number;
	run?: string;
	title?: string;
	/** Why it stays. Without this, it is freed. */
	keptBecause?: string;
}

type Item = Omit<Stored, "bytes"> & { free?(): Promise<void> };

function whyUnfinished(log: RunLog): string | undefined {
	if (hasEnded(log)) return undefined;
	return `its run is not finished; \`groundwork discard ${shortId(log.id)}\` ends it`;
}

async function worktreeOf({ workspace }: Service, log: RunLog, number: number): Promise<Item[]> {
	const { execution } = log.state;
	const top = path.join(folderOfCopy(log.folder, number), "worktree");
	const item: Item = { kind: "worktree", path: top, keptBecause: whyUnfinished(log) };
	if (!existsSync(item.path)) return [];
	if (item.keptBecause || !execution?.output) return [item];

	try {
		const tree = await Worktree.at(workspace.root, realPath(log.folder), { branch: execution.output.branch, number });
		const work = agentsWork(planOf(execution), changesIn(execution, number), tree.copy.project.top, workspace.root);
		if (tree.isThere) await tree.reopen();
		const found = tree.isThere ? await findUnsaved(tree, work) : [];
		const unsaved = number && log.status === "done" ? withoutCarried(tree.copy, found, execution.leftBehind) : found;
		const keptBecause = unsaved.length
			? `it has work that is on no branch: ${listSome(unsaved)}. Delete ${item.path} once you have what you need`
			: undefined;
		return [{ ...item, keptBecause, free: () => tree.remove() }];
	} catch (error) {
		return [{ ...item, keptBecause: `git cannot tell what is in it: ${oneLine(describeError(error))}` }];
	}
}

async function findItems(service: Service): Promise<Item[]> {
	const { store, workspace } = service;
	const { runs } = await store.list(workspace.id, { limit: Infinity });
	const items: Item[] = [];
	for (const log of runs) {
		const snapshots = [snapshotsFolder(log.folder), checkpointsFolder(log.folder)].map(
			(folder): Item => ({ kind: "snapshots", path: folder, keptBecause: whyUnfinished(log) }),
		);
		const own = [...snapshots];
		for (const number of copiesIn(log.folder)) own.push(...(await worktreeOf(service, log, number)));
		items.push(...own.map((item) => ({ ...item, run: log.id, title: oneLine(log.state.run.prompt) })));
	}

	const atHome = runs.find((log) => log.state.execution?.checkout === "own" && !hasEnded(log));
	const isRecent = (folder: string): boolean => (look(folder)?.mtimeMs ?? 0) > Date.now() - EXPIRY_MS;
	const removed = listFolder(removedFolder(workspace)).map((name) => path.join(removedFolder(workspace), name));
	items.push(
		{ kind: "snapshots", path: checkpointsFolder(workspace.store), keptBecause: atHome && whyUnfinished(atHome) },
		...removed.map((folder): Item => {
			const keptBecause = isRecent(folder) ? "planning removed them less than two weeks ago" : undefined;
			return { kind: "removed files", path: folder, keptBecause };
		}),
		...abandonedCopies().map((folder): Item => ({ kind: "scratch copy", path: folder })),
	);
	return items.filter((item) => existsSync(item.path));
}

export async function prune(service: Service, { dryRun = false } = {}): Promise<Stored[]> {
	// That gives each plan of version 1 its run, which says whether it is finished.
	await plansWithProgress(service);

	return service.store.exclusively(service.workspace.id, async () => {
		const stored: Stored[] = [];
		for (const { free, ...item } of await findItems(service)) {
			stored.push({ ...item, bytes: sizeOf(item.path) });
			if (!dryRun && !item.keptBecause) await (free ? free() : removeFolder(item.path));
		}
		return stored;
	});
}
