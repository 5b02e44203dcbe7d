import { once } from "node:events";
import { readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, it, vi } from "vitest";
import { PACKAGE, runNode } from "../../harness/cli.ts";
import { createProject } from "../../harness/project.ts";
import { Dispatcher } from "../../src/index.ts";

const artifact = { text: "1. Do it", model: "m", provider: "mine", createdAt: 0 };

function setUp(poll) {
	const provider = {
		name: "mine",
		defaultModel: "m",
		checkEligibility: vi.fn(async () => ({ ok: true, reasons: [] })),
		launch: vi.fn(async () => ({ sessionId: "job" })),
		poll: vi.fn(poll),
		approve: vi.fn(async () => {}),
		reject: vi.fn(async () => {}),
		cancel: vi.fn(async () => {}),
	};
	const dispatcher = new Dispatcher(provider, { pollMs: 1 });
	const seen = [];
	for (const name of ["ready", "progress", "gate", "approved", "failed", "killed"])
		dispatcher.on(name, () => seen.push(name));
	return { provider, dispatcher, seen };
}

describe("the dispatcher, with a provider of one's own", () => {
	it("launches a double submit once, gates, and frees the channel on approval", async () => {
		const polls = [{ phase: "running", detail: "thinking" }];
		const { dispatcher, provider, seen } = setUp(async () => polls.shift() ?? { phase: "awaiting_approval", artifact });
		const both = await Promise.all([dispatcher.dispatch({ prompt: "x" }), dispatcher.dispatch({ prompt: "x" })]);
		expect(both).toEqual([{ sessionId: "job" }, { error: expect.stringContaining("already") }]);
		await once(dispatcher, "gate");
		await dispatcher.approve("job");
		expect(seen).toEqual(["ready", "progress", "gate", "approved"]);
		provider.checkEligibility.mockResolvedValue({ ok: false, reasons: ["no key"] });
		expect(await dispatcher.dispatch({ prompt: "x" })).toEqual({ error: "mine is not eligible: no key" });
	});

	it("hears of a decision that was made elsewhere", async () => {
		let phase = "awaiting_approval";
		const { dispatcher, seen } = setUp(async () => ({ phase, artifact }));
		await dispatcher.dispatch({ prompt: "x" });
		await once(dispatcher, "gate");
		phase = "approved";
		await expect.poll(() => seen).toEqual(["ready", "gate", "approved"]);
		await expect(dispatcher.reject("job")).rejects.toThrow("is approved");
	});

	it("delivers nothing from a poll that ends after a stop", async () => {
		const late = Promise.withResolvers();
		const { dispatcher, provider, seen } = setUp(() => late.promise);
		await dispatcher.dispatch({ prompt: "x" });
		await expect.poll(() => provider.poll.mock.calls.length).toBe(1);
		await dispatcher.stop("job");
		late.resolve({ phase: "awaiting_approval", artifact });
		await new Promise(setImmediate);
		expect(seen).toEqual(["ready", "killed"]);
		expect(provider.launch.mock.calls[0][0].signal.aborted).toBe(true);
	});

	it.each([
		["hangs", () => new Promise(() => {}), /timed out/],
		["throws", () => Promise.reject(new Error("gone")), /gone/],
	])("cancels the job when a poll %s", async (_what, poll, reason) => {
		const { dispatcher, provider } = setUp(poll);
		await dispatcher.dispatch({ prompt: "x", timeoutMs: 200 });
		expect((await once(dispatcher, "failed"))[0].reason).toMatch(reason);
		expect(provider.cancel).toHaveBeenCalledWith("job");
	});
});

it("runs the manual's example of a provider", async () => {
	const [, program] = /```ts\n(.*?)```/s.exec(readFileSync(path.join(PACKAGE, "docs/library.md"), "utf8"));
	const entry = JSON.stringify(path.join(PACKAGE, "dist/index.js"));
	const project = createProject({ "example.mts": program.replace('"pi-groundwork"', entry) }, { git: false });
	expect(await runNode(project, ["example.mts"])).toMatchObject({
		code: 0,
		stdout: "Approved:\n1. Rate-limit login\n",
	});
});
