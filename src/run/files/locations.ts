// Where runs are stored. An id is `<time>-<project>-<random>`, so listing, ordering and filtering open no log.
import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { errorCode, GroundworkError } from "../../workspace/errors.ts";
import { resolvePath } from "../../workspace/paths.ts";

/** Folders of empty files that name the few runs of a kind. They are hints: the logs are the truth. */
export type Index = ".open" | ".rejected";

const ID = /^[0-9a-z]{9}-[0-9a-f]{10}-[0-9a-f]{8}$/;

export function sessionFolder(): string {
	return resolvePath(process.cwd(), process.env.PI_SESSION_DIR || "~/.pi/ultraplan/sessions");
}

export function logFile(id: string): string {
	return path.join(sessionFolder(), id, "events.jsonl");
}

function projectTag(root: string): string {
	return `-${createHash("sha256").update(root).digest("hex").slice(0, 10)}-`;
}

export function newRunId(root: string, now: number = Date.now()): string {
	return now.toString(36).padStart(9, "0") + projectTag(root) + randomBytes(4).toString("hex");
}

/** The end of an id, which every command accepts for the whole. */
export function shortId(id: string): string {
	return id.slice(-8);
}

function names(index = ""): string[] {
	try {
		return readdirSync(path.join(sessionFolder(), index));
	} catch (error) {
		if (errorCode(error) === "ENOENT") return [];
		if (errorCode(error) !== "ENOTDIR") throw error;
		throw new GroundworkError("invalid", `PI_SESSION_DIR must name a folder, and ${sessionFolder()} is not one.`);
	}
}

/** The runs of the project at `root`, or of every project, newest first. */
export function runIds(root?: string, index?: Index): string[] {
	const tag = root === undefined ? "" : projectTag(root);
	return names(index)
		.filter((name) => name.includes(tag) && ID.test(name))
		.sort()
		.reverse();
}

/** The one run whose id ends with `suffix`. */
export function findRunId(suffix: string, root?: string): string {
	const whole = ID.test(suffix) && (root === undefined || suffix.includes(projectTag(root)));
	if (whole && names(suffix).length > 0) return suffix;
	const [id, ...others] = suffix ? runIds(root).filter((each) => each.endsWith(suffix)) : [];
	if (!id) throw new GroundworkError("not-found", `There is no run "${suffix}". \`groundwork status\` lists the runs.`);
	if (others.length === 0) return id;
	const some = [id, ...others].slice(0, 5).map(shortId).join(", ");
	throw new GroundworkError("invalid", `"${suffix}" is ambiguous: it matches ${others.length + 1} runs (${some}).`);
}

export function addToIndex(index: Index, id: string): void {
	mkdirSync(path.join(sessionFolder(), index), { recursive: true, mode: 0o700 });
	writeFileSync(path.join(sessionFolder(), index, id), "");
}

export function removeFromIndex(index: Index, id: string): void {
	rmSync(path.join(sessionFolder(), index, id), { force: true });
}
