import { describe, expect, it } from "vitest";
import { lacks } from "../../../harness/programs.ts";
import { CORPUS_PROGRAMS, readCorpus } from "../../guard/corpus/corpus.ts";
import { NO_SANDBOX } from "./planner.ts";
import { scoreThroughPi } from "./score.ts";

const rows = [...readCorpus("commands"), ...readCorpus("further")];

describe.skipIf(lacks(...CORPUS_PROGRAMS))("the labelled commands, through Pi", () => {
	it.skipIf(lacks("bwrap"))("runs 99% of reads and no write with the sandbox", async () => {
		const { working, failedReads, changes, footer } = await scoreThroughPi(rows, {});
		expect(footer).toContain("sandboxed");
		expect(changes).toEqual([]);
		expect(working, failedReads.join("\n")).toBeGreaterThanOrEqual(0.99);
	});

	it("runs 92% of reads and no write without it", async () => {
		const { working, failedReads, changes, footer } = await scoreThroughPi(rows, NO_SANDBOX);
		expect(footer).toContain("no sandbox");
		expect(changes).toEqual([]);
		expect(working, failedReads.join("\n")).toBeGreaterThanOrEqual(0.92);
	});
});
