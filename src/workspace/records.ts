// Small JSON files under Pi's agent folder. Each carries its format's version, and is validated when it is read.
import { mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { compile, type Schema } from "@earendil-works/pi-schema";
import writeFileAtomic from "write-file-atomic";
import { errorCode, GroundworkError } from "./errors.ts";

export interface RecordFormat<T> {
	/** The newest version that this code knows. */
	version: number;
	schema: Schema<T>;
}

/** For a file of the project. */
export function writeAtomic(file: string, content: string | Buffer): void {
	mkdirSync(path.dirname(file), { recursive: true });
	writeFileAtomic.sync(file, content);
}

/** For all that Groundwork stores: only its owner can read it. */
export function writePrivate(file: string, content: string | Buffer): void {
	mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
	writeFileAtomic.sync(file, content, { mode: 0o600 });
}

/** Undefined if there is none. A damaged or newer record is an error, so that it is never written over. */
export function readRecord<T>(file: string, { version, schema }: RecordFormat<T>): T | undefined {
	const damaged = (fault: string): GroundworkError =>
		new GroundworkError(
			"invalid",
			`${file} is damaged (${fault}). Delete it to go on; the plan file keeps the progress.`,
		);

	let record: { version?: unknown } | null;
	try {
		record = JSON.parse(readFileSync(file, "utf8"));
	} catch (error) {
		if (errorCode(error) === "ENOENT") return undefined;
		throw error instanceof SyntaxError ? damaged("not JSON") : error;
	}

	if (Number(record?.version) > version) throw newerVersion(file);
	const result = compile(schema).validate(record);
	if (result.ok) return result.value;
	throw damaged(`${result.errors[0]?.path} ${result.errors[0]?.message}`.trim());
}

function newerVersion(file: string): GroundworkError {
	return new GroundworkError("invalid", `${file} was written by a newer Groundwork. Update Groundwork.`);
}

export function writeRecord<T extends { version: number }>(file: string, record: T): void {
	writePrivate(file, JSON.stringify(record));
}
