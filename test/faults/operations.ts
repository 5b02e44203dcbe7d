// What the fault tests do. As a program: `operations.ts <name> <stage> <fault>`, in the project's folder.
import path from "node:path";
import { RunCopies } from "../../src/checkout/copy/run-copies.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { vouchFor } from "../../src/service/commits.ts";
import { commitWork } from "../../src/service/handoff-decisions.ts";
import { mergeRun } from "../../src/service/merge.ts";
import { plansWithProgress } from "../../src/service/plans.ts";
import { prune } from "../../src/service/prune.ts";
import { openService } from "../../src/service/service.ts";
import { undoWork } from "../../src/service/undo.ts";
import { failAt } from "./inject.ts";

const vouch = vouchFor(true);
const onlyPlan = async (service) => (await plansWithProgress(service))[0];

export function openCopies({ workspace }) {
	const nothing = async () => {};
	return RunCopies.open({
		...{ workspace, plan: parsePlan(""), folder: path.join(workspace.root, "..", "run"), branch: "work" },
		...{
			shell: { program: "bash" },
			signal: new AbortController().signal,
			changes: () => [],
			unfinished: () => [],
			leftBehind: () => [],
		},
		...{ onProgress: nothing, onOutput: nothing },
	});
}

/** Each prepares, and gives the part that may fail. */
export const OPERATIONS = {
	async undo(service) {
		const { file } = await onlyPlan(service);
		return () => undoWork(service, file, { scope: "last", vouch });
	},
	async commit(service) {
		const { run } = await onlyPlan(service);
		return () => commitWork(service, run.sessionId, { message: "The work", vouch });
	},
	async land(service) {
		const copies = await openCopies(service);
		return async () => {
			await (await copies.get(0)).land("The work");
			await copies.handOver({ plan: parsePlan(""), body: "", isDraft: false, needed: [] });
		};
	},
	async landSecond(service) {
		const copy = await (await openCopies(service)).get(1);
		return async () => {
			while ((await copy.land("The second")) === "behind") await copy.catchUp(async () => {});
		};
	},
	async merge(service) {
		const [run] = (await service.store.list(service.workspace.id)).runs;
		return () => mergeRun(service, run.id);
	},
	prune: async (service) => () => prune(service),
};

export async function serviceAt(root) {
	return openService(await (await import("../../src/workspace/workspace.ts")).openWorkspace(root), { via: "cli" });
}

if (process.argv[1] === import.meta.filename) {
	const [name, stage, fault] = process.argv.slice(2);
	const operate = await OPERATIONS[name](await serviceAt(process.cwd()));
	const wasReached = failAt(Number(stage), fault);
	const error = await operate().then(
		() => "",
		({ message }) => message,
	);
	console.log(JSON.stringify({ wasReached: wasReached(), error }));
}
