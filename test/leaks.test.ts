// What must reach no model, no log and no other user.
import { execSync } from "node:child_process";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { onCleanUp } from "../harness/cleanup.ts";
import { commandsIn } from "../harness/cli.ts";
import { bash } from "../harness/model.ts";
import { createProject, scratchFolder, writeFiles } from "../harness/project.ts";
import { runCheck } from "../src/checkout/check.ts";
import { setUp } from "./panel/panel-model.ts";
import { PLAN, STEP_1 } from "./pi/scene.ts";
import { execute, WAYS } from "./ways.ts";

const SECRETS = {
	DATABASE_URL: "postgres://app:hunter2-leak@db.invalid/app",
	GITHUB_TOKEN: "leak0f0token0value",
	ACME_API_KEY: "acme-leak-1234",
};

test.each(WAYS)("%s, what a check prints of secret variables is masked everywhere", async (way) => {
	const plan = PLAN.replace(
		"grep -q hello hello.txt",
		'echo "to $DATABASE_URL with $GITHUB_TOKEN, $ACME_API_KEY"; false',
	);
	const peek = way === "in a worktree" ? [bash("echo $GITHUB_TOKEN")] : [];
	const run = await execute(way, [...peek, ...STEP_1, "Why?"], plan, {
		prepare: ({ env }) => Object.assign(env, SECRETS),
	});
	await run.halted();

	expect(run.model.last.fresh).toContain("to [redacted] with [redacted], [redacted]");
	expect(run.model.last.text).not.toContain("leak");
	expect(execSync(`grep -rl leak ${run.project.home} || true`, { encoding: "utf8" })).toBe("");
});

describe("a check's output", () => {
	async function outputOf(command, env = {}, files = {}) {
		const cwd = scratchFolder();
		writeFiles(cwd, files);
		for (const [name, value] of Object.entries({ ...SECRETS, ...env })) vi.stubEnv(name, value);
		onCleanUp(() => vi.unstubAllEnvs());
		return (await runCheck(command, { cwd, shell: { program: "bash" }, timeoutSeconds: 20 })).output;
	}

	test.each([
		["in two writes", "printf leak0f0; sleep 0.1; echo token0value"],
		["where it is cut short", "for n in $(seq 3000); do printf '%s ' $GITHUB_TOKEN; done"],
		["on a line of megabytes", 'node -e "process.stdout.write(process.env.GITHUB_TOKEN.repeat(200000))"'],
		["in colour", "echo $GITHUB_TOKEN | grep --color=always token"],
		["as only the password of an address", "echo $DATABASE_URL | cut -d: -f3 | cut -d@ -f1"],
		["in an address that is in no variable", "echo redis://default:leaked@host.invalid"],
		["in a variable that the check sets", "export STRIPE_SECRET=leaked; env"],
		["from .env", ". ./.env; echo $MAIL_PASSWORD"],
		["of several lines, as JSON", 'node -p "JSON.stringify(process.env.SIGNING_KEY)"'],
	])("hides a secret %s", async (_name, command) => {
		const output = await outputOf(
			command,
			{ SIGNING_KEY: "leak-line-one\nleak-line-two" },
			{ ".env": "MAIL_PASSWORD='leak leak'\n" },
		);
		expect([output.includes("[redacted]"), /leak|value/.exec(output)]).toEqual([true, null]);
	});

	test("keeps what only looks like one", async () => {
		const env = { SSH_AUTH_SOCK: "/run/agent", KEYBOARD: "german", USE_AUTH: "true", API_URL: "https://api.invalid" };
		const text = "/run/agent german true https://api.invalid Test";
		expect(await outputOf(`echo ${text}`, env)).toBe(text);
	});
});

test("nothing that a planned, approved and executed run stores is open to other users", async () => {
	const { project, plan, json } = await setUp();
	const { id, exportFile } = await json("approve", (await plan()).id);
	expect((await json("execute", id)).status).toBe("done");

	const stores = [path.dirname(exportFile), `${project.agent}/groundwork`, `${project.home}/.pi/ultraplan`];
	expect(execSync(`find ${stores.join(" ")} -perm /077`, { encoding: "utf8" })).toBe("");
});

test("with no model, `plan` fails at once and prints no id", async () => {
	expect(await commandsIn(createProject()).cli("plan", "Greet")).toMatchObject({
		code: 1,
		stdout: "",
		stderr: expect.stringContaining("model"),
	});
});
