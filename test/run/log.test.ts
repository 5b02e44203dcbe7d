import { appendFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { obj, str } from "@earendil-works/pi-schema";
import { describe, expect, test, vi } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { createProject, scratchFolder } from "../../harness/project.ts";
import { LogFile } from "../../src/run/files/log.ts";
import { History } from "../../src/run/history.ts";
import { markProcess } from "../../src/workspace/processes.ts";
import { readRecord } from "../../src/workspace/records.ts";
import { storeRun } from "../service/stored-run.ts";

const START = {
	revision: { text: "1. One\n", ids: ["p_1"] },
	isApproved: true,
	way: { kind: "unattended" },
	checkout: "private",
};
const take = (attempt) => ({ type: "executing", by: "test", attempt, process: markProcess(), start: START });

async function approvedRun() {
	const project = createProject({}, { git: false });
	vi.stubEnv("PI_SESSION_DIR", path.join(project.home, "runs"));
	onCleanUp(() => vi.unstubAllEnvs());
	await project.workspace();
	const log = new LogFile(storeRun(project.root));
	await log.append({ type: "approved", by: "test" });
	return log;
}

describe("a lease", () => {
	test("goes to the first of two who ask for the same attempt", async () => {
		const first = await approvedRun();
		const second = new LogFile(first.id);

		expect([await first.append(take(2)), await second.append(take(2))]).toEqual([true, false]);
	});

	test("that has been replaced can report nothing, even if its line reaches the file", async () => {
		const log = await approvedRun();
		await log.append(take(2));
		await log.append({ type: "stopped", by: "test" });
		await log.append(take(3));

		expect(await log.append({ type: "done", attempt: 2 })).toBe(false);
		appendFileSync(log.file, `${JSON.stringify({ type: "done", attempt: 2, version: 2, at: 1, key: "late" })}\n`);
		expect(new LogFile(log.id).status).toBe("executing");
		expect(await log.append({ type: "done", attempt: 3 })).toBe(true);
	});
});

describe("a log", () => {
	test("skips a line of the wrong shape", async () => {
		const log = await approvedRun();
		appendFileSync(
			log.file,
			`${JSON.stringify({ ...take(2), start: { revision: 7 }, version: 2, at: 1, key: "k" })}\n`,
		);

		expect(new LogFile(log.id).status).toBe("approved");
	});

	test("does not take a fault in the fold for a damaged line", async () => {
		const { id } = await approvedRun();
		const add = vi.spyOn(History.prototype, "add").mockImplementation(() => {
			throw new Error("a bug");
		});
		onCleanUp(() => add.mockRestore());

		expect(() => new LogFile(id)).toThrow("a bug");
	});

	test("of a newer version is refused", async () => {
		const log = await approvedRun();
		appendFileSync(log.file, '{"type":"stopped","version":99}\n');

		expect(() => new LogFile(log.id)).toThrow("newer Groundwork");
	});
});

test.each([
	['{"version":1,"name":7}', "is damaged (/name"],
	['{"version":1,', "not JSON"],
	['{"version":3}', "Update Groundwork"],
])("the record %s is refused with %j", (text, message) => {
	const file = path.join(scratchFolder(), "record.json");
	writeFileSync(file, text);

	expect(() => readRecord(file, { version: 2, schema: obj({ name: str() }, { open: true }) })).toThrow(message);
});
