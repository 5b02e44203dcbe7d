// Reading and changing a plan file. A change is atomic, and is made again if someone else wrote meanwhile.
import {
	accessSync,
	chmodSync,
	closeSync,
	constants,
	fstatSync,
	openSync,
	readFileSync,
	renameSync,
	rmSync,
	statSync,
	writeFileSync,
} from "node:fs";
import path from "node:path";
import { errorCode, GroundworkError } from "../workspace/errors.ts";
import { storeName } from "../workspace/identity.ts";
import { withLock } from "../workspace/lock.ts";
import { displayPath, realPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { applySplices, type Splice } from "./edit.ts";
import { EXPECTED_SHAPE, MAX_PLAN_BYTES, type Plan, parsePlan } from "./parse.ts";

const MAX_TRIES = 20;

function readText(workspace: Workspace, file: string): string {
	const name = displayPath(workspace.root, file);
	const stat = statSync(file, { throwIfNoEntry: false });
	if (!stat?.isFile()) throw new GroundworkError("not-found", `There is no plan file at ${name}.`);
	if (stat.size > MAX_PLAN_BYTES) {
		throw new GroundworkError("limit", `${name} is too large: a plan may be at most ${MAX_PLAN_BYTES >> 20} MiB.`);
	}
	try {
		return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
	} catch (error) {
		if (errorCode(error) !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
		throw new GroundworkError("invalid", `${name} is not UTF-8 text. Save it as UTF-8 and try again.`);
	}
}

let latest: Plan | undefined;

/** `file` is absolute. The result is shared between callers until the text changes; do not modify it. */
export function readPlan(workspace: Workspace, file: string): Plan {
	const text = readText(workspace, file);
	if (latest?.text !== text) latest = parsePlan(text);
	return latest;
}

/** `readPlan`, for callers that can do nothing with a plan that has no steps. */
export function readSteps(workspace: Workspace, file: string): Plan {
	const plan = readPlan(workspace, file);
	if (plan.steps.length) return plan;
	throw new GroundworkError("invalid", `No steps found in ${displayPath(workspace.root, file)}. ${EXPECTED_SHAPE}`);
}

/** An editor empties a file before it writes it, so an empty one is given a moment. */
function readOnceSaved(descriptor: number): Buffer {
	const pause = new Int32Array(new SharedArrayBuffer(4));
	for (let waits = 0; waits < 20 && fstatSync(descriptor).size === 0; waits++) Atomics.wait(pause, 0, 0, 5);
	return readFileSync(descriptor);
}

/**
 * Editors take no lock, so the last look at the file comes after the slow write, just before the rename. The old file is
 * held open across the rename, and a save that still reached it is put back.
 */
function replaceIfUnchanged(workspace: Workspace, file: string, expected: string, text: string): boolean {
	const target = realPath(file);
	accessSync(target, constants.W_OK);
	// One name, used under the lock, so that what a killed process left goes with the next edit.
	const temporary = path.join(path.dirname(target), `.${path.basename(target)}.groundwork-tmp`);
	const prepare = (content: string | Buffer): void => {
		rmSync(temporary, { force: true });
		writeFileSync(temporary, content, { mode: 0o600, flag: "wx", flush: true });
		chmodSync(temporary, statSync(target).mode);
	};

	const old = openSync(target, "r");
	try {
		prepare(text);
		const isSameFile = (): boolean => statSync(target).ino === fstatSync(old).ino;
		if (readText(workspace, file) !== expected || !isSameFile()) return false;
		renameSync(temporary, target);

		const saved = readOnceSaved(old);
		if (saved.equals(Buffer.from(expected))) return true;
		prepare(saved);
		renameSync(temporary, target);
		return false;
	} finally {
		closeSync(old);
		rmSync(temporary, { force: true });
	}
}

/** Applies `change`, which gives splices or a whole new text and may be called again, and gives the new plan. */
export function editPlan(workspace: Workspace, file: string, change: (plan: Plan) => Splice[] | string): Promise<Plan> {
	return withLock(path.join(workspace.store, "plans", `${storeName(file)}-text`), () => {
		for (let tries = 0; tries < MAX_TRIES; tries++) {
			const plan = readPlan(workspace, file);
			const changed = change(plan);
			const text = typeof changed === "string" ? changed : applySplices(plan.text, changed);
			if (text === plan.text) return plan;
			latest = parsePlan(text);
			if (replaceIfUnchanged(workspace, file, plan.text, text)) return latest;
		}
		const name = displayPath(workspace.root, file);
		throw new GroundworkError("conflict", `${name} keeps changing, so it was left alone. Try again.`);
	});
}
