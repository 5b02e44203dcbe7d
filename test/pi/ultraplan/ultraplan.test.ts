import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { PACKAGE, runNode } from "../../../harness/cli.ts";
import { call } from "../../../harness/model.ts";
import { piArgs, startPi, useModel } from "../../../harness/pi.ts";
import { lacks } from "../../../harness/programs.ts";
import { scratchFolder } from "../../../harness/project.ts";
import { startTerminal } from "../../../harness/terminal.ts";
import { until } from "../../../harness/wait.ts";
import { against, DRAFT, setUp } from "../../panel/panel-model.ts";

const PI_LOGIN = { PI_BASE_URL: "", PI_API_KEY: "" };
const ours = ({ tools }) => tools.filter((name) => name.startsWith("ultraplan_")).map((name) => name.slice(10));

/** A chat agent that makes the calls it is given, and otherwise says "ok". */
function obedient() {
	const calls = [];
	return { calls, chat: () => calls.shift() ?? "ok" };
}

/** The package as `pi install` leaves it: source, and neither a build nor Pi's own packages. */
function installedFromGit(): string {
	const folder = scratchFolder();
	for (const name of ["src", "package.json"])
		cpSync(path.join(PACKAGE, name), path.join(folder, name), { recursive: true });
	for (const name of Object.keys(JSON.parse(readFileSync(path.join(PACKAGE, "package.json"), "utf8")).dependencies)) {
		mkdirSync(path.dirname(path.join(folder, "node_modules", name)), { recursive: true });
		symlinkSync(path.join(PACKAGE, "node_modules", name), path.join(folder, "node_modules", name));
	}
	return folder;
}

describe("ultraplan in Pi", () => {
	it("plans with the session's model, waits for an idle Pi, and executes in the step loop", async () => {
		const [busy, planning] = [Promise.withResolvers(), Promise.withResolvers()];
		const work = [call("bash", { command: "echo limiter | tee -a src/limiter.js src/login.js" }), "[DONE:1] [DONE:2]"];
		const chat = ({ text }) => (text.includes("EXECUTING") ? work.shift() : busy.promise);
		const { model, project } = await setUp({ chat, plan: () => planning.promise }, PI_LOGIN);
		const pi = await startPi(project, model, { args: ["--model", "scripted/other"] });
		await pi.command("/ultraplan Rate-limit login");
		await until(() => pi.widget().includes("planning 0/3"));
		expect(pi.status()).toContain("1 active");
		pi.type("hello");
		planning.resolve(DRAFT);
		await until(() => pi.status().includes("1 to review"));
		await pi.command("/ustatus");
		await pi.notice(/awaiting_approval +Rate-limit login/);
		expect(pi.dialogs).toEqual([]);
		busy.resolve("Hello.");
		const gate = await pi.dialog(/Verdict: sound[\s\S]*Cost: \$[\s\S]*Add a limiter/);
		expect(gate.options).toEqual(["Approve & Execute", "Approve only", "Reject"]);
		gate.choose(/Execute/);
		await until(() => project.has("docs/archive/plan/limit-logins/README.md"));
		expect(new Set(model.requests.map(({ body }) => body.model))).toEqual(new Set(["other"]));
		expect(pi.errors()).toEqual([]);
	});

	it("offers a gate left by another process, where cancelling decides nothing and questions come first", async () => {
		const questions = [{ question: "Per account?", options: ["Yes", "No"] }];
		const { model, project, plan, json } = await setUp({ synthesize: JSON.stringify({ steps: ["A1"], questions }) });
		const { id } = await plan();
		const pi = await startPi(project, model);
		(await pi.dialog(/approve this plan/)).cancel();
		await pi.notice(/waits/);
		expect((await json("status", id)).status).toBe("awaiting_approval");
		await pi.command(`/uview ${id.slice(-4)}`);
		await pi.choose(/approve this plan/, /Execute/);
		expect((await pi.dialog(/Per account/)).title).not.toContain("approve this plan");
	});

	it("does not execute an unsound plan, and takes a note with a rejection", async () => {
		const { model, project, plan, json } = await setUp({ verify: against("It leaks") });
		const [older, newer] = [await plan("One"), await plan("Two")];
		const pi = await startPi(project, model);
		await pi.choose(/Objection, security: It leaks/, /Execute/);
		await pi.notice(/not executed.*PI_ALLOW_UNSOUND_EXEC/);
		await pi.choose(/approve this plan/, /Reject/);
		(await pi.dialog(/why/)).answer("Too big");
		await pi.notice(/is rejected/);
		expect([(await json("status", newer.id)).status, (await json("status", older.id)).rejectNote]).toEqual([
			"approved",
			"Too big",
		]);
		expect(model.at("chat")).toEqual([]);
	});

	it("declares one small tool, then the rest, and executes in a worktree with nothing built", async () => {
		const { calls, chat } = obedient();
		const { model, project, json } = await setUp({ chat }, PI_LOGIN);
		const pi = await startPi(project, model, { extensions: [installedFromGit()], args: ["--plan"] });
		const use = (name, args) => {
			calls.push(call(`ultraplan_${name}`, args));
			pi.type("Go on");
		};
		use("plan", { prompt: "Rate-limit login" });
		(await pi.dialog(/approve this plan/)).cancel();
		const [first, second] = model.at("chat");
		expect(ours(first)).toEqual(["plan"]);
		expect(
			JSON.stringify(first.body.tools.find((tool) => tool.function.name === "ultraplan_plan")).length,
		).toBeLessThanOrEqual(250);
		expect(ours(second).sort()).toEqual(["audit", "plan", "reject", "status", "stop"]);

		await pi.command("/plan");
		const sessionId = (await json("status")).runs[0].id;
		use("execute", { sessionId });
		await pi.settled();
		expect(model.last.fresh).toContain("not approved");
		use("approve", { sessionId });
		await pi.choose(/approve this plan/, /Approve/);
		await pi.settled();
		use("execute", { sessionId });
		await pi.settled();
		expect(model.last.fresh).toMatch(/done[\s\S]*Branch: groundwork\/limit-logins/);
		use("eval", { tasks: [{ id: "one", prompt: "Rate-limit login" }] });
		(await pi.dialog(/eval of 1 task/)).confirm(true);
		await pi.settled();
		expect(model.last.fresh).toMatch(/one +0.80 +pass/);
		use("audit", {});
		await pi.settled();
		expect(model.last.fresh).toMatch(/plan.approved.*\(pi\)\n.*exec.started.*\(pi agent\)/);
	});

	it("refuses to approve or to evaluate without a UI, and plans on after Pi has exited", async () => {
		const { calls, chat } = obedient();
		const { model, project, plan, json } = await setUp({ chat });
		useModel(project, model);
		const { id } = await plan();
		calls.push(
			call("ultraplan_approve", { sessionId: id }),
			call("ultraplan_eval", { tasks: [{ id: "a", prompt: "b" }] }),
		);
		await runNode(project, piArgs({ args: ["-p", "Go on", "/ultraplan Another"] }));
		expect(model.at("chat").at(-1).text.match(/no UI/g)).toHaveLength(2);
		expect((await json("status", (await json("status")).runs[0].id, "--wait")).prompt).toBe("Another");
		expect((await json("status")).runs.map(({ status }) => status)).toEqual(["awaiting_approval", "awaiting_approval"]);
	});
});

describe.skipIf(lacks("tmux"))("ultraplan in a terminal", () => {
	it("keeps the gate back while the user types", async () => {
		const planning = Promise.withResolvers();
		const { model, project } = await setUp({ plan: () => planning.promise }, PI_LOGIN);
		const terminal = await startTerminal(project, model, { columns: 60 });
		await terminal.submit("/ultraplan Rate-limit login");
		await terminal.shows("planning 0/3");
		terminal.type("half a thought");
		planning.resolve(DRAFT);
		await terminal.shows("1 to review");
		await new Promise((resolve) => setTimeout(resolve, 1500));
		expect(terminal.screen()).not.toContain("Approve only");
		terminal.press("C-u");
		await terminal.shows("Approve only");
		await until(
			() => terminal.press("a") || new Promise((resolve) => setTimeout(() => resolve(project.has("docs/plan")), 400)),
		);
		await terminal.shows("Approved and saved");
		expect(readdirSync(project.path("docs/plan"))).toEqual(["limit-logins"]);
	});
});
