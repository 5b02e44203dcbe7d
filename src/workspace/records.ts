// Small JSON files under Pi's agent folder. Each carries its format's version.
import { mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errorCode, GroundworkError } from "./errors.ts";

export function writeAtomic(file: string, text: string): void {
	mkdirSync(path.dirname(file), { recursive: true });
	writeFileAtomic.sync(file, text);
}

/** A missing record is `empty`. A damaged or newer one is an error, so that it is never written over. */
export function readRecord<T extends { version: number }>(file: string, empty: T): T {
	let record: T;
	try {
		record = JSON.parse(readFileSync(file, "utf8"));
	} catch (error) {
		if (errorCode(error) === "ENOENT") return empty;
		if (!(error instanceof SyntaxError)) throw error;
		throw new GroundworkError("invalid", `${file} is damaged. Delete it to go on; the plan file keeps the progress.`);
	}
	if (record?.version === empty.version) return { ...empty, ...record };
	throw new GroundworkError("invalid", `${file} was written by another version of Groundwork. Update Groundwork.`);
}

export function writeRecord<T extends { version: number }>(file: string, record: T): void {
	writeAtomic(file, JSON.stringify(record));
}
