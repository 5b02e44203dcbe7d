// The package as users get it, outside the checkout. These install from the npm registry, so they run only under CI.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, realpathSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { keepUntilExit } from "../harness/cleanup.ts";
import { PACKAGE, runNode } from "../harness/cli.ts";
import { call, startModel, write } from "../harness/model.ts";
import { PI, startPi, useModel } from "../harness/pi.ts";
import { createProject, scratchFolder, writeFiles } from "../harness/project.ts";
import { openTerminal } from "../harness/terminal.ts";
import { DRAFT, FILES, SOUND, stageOf } from "./panel/panel-model.ts";
import { ARCHIVED, FILE, PLAN, STEP_1, STEP_2 } from "./pi/scene.ts";

// The registry's address and cache are the real user's; everything else is scratch.
const npmEnv = {
	...Object.fromEntries(
		Object.entries(process.env).filter(([name]) => /^(NODE_EXTRA_CA_CERTS|https?_proxy|no_proxy)$/i.test(name)),
	),
	npm_config_userconfig: path.join(os.userInfo().homedir, ".npmrc"),
	npm_config_cache: path.join(os.userInfo().homedir, ".npm"),
	npm_config_prefer_offline: "true",
	npm_config_audit: "false",
};

const run = (project, program, args, cwd = project.root) =>
	execFileSync(program, args, {
		cwd,
		env: { ...project.env, ...npmEnv, PI_OFFLINE: "" },
		encoding: "utf8",
		stdio: "pipe",
		maxBuffer: 1 << 28,
	});

async function setUp() {
	const project = createProject(FILES);
	const chat = [call("bash", { command: "ls src" }), write(FILE, PLAN), "Planned.", ...STEP_1, ...STEP_2];
	const model = await startModel(
		(request) => ({ plan: DRAFT, synthesize: DRAFT, verify: SOUND })[stageOf(request)] ?? chat.shift(),
	);
	useModel(project, model);
	return { project, model };
}

async function expectBoard(link) {
	const { origin, searchParams } = new URL(/http:\S+/.exec(link)[0]);
	const get = (route) => fetch(origin + route, { headers: { authorization: `Bearer ${searchParams.get("token")}` } });
	const page = await (await get("/")).text();
	expect(page).toContain("limit logins");
	for (const [, asset] of page.matchAll(/(?:href|src)="([^"]+\.(?:css|js))"/g))
		expect((await get(asset)).status).toBe(200);
}

async function expectToWorkInPi({ project, model }) {
	const pi = await startPi(project, undefined, { extensions: [] });
	pi.type("/plan greet people");
	await pi.choose(/Review/, /^Execute/);
	await pi.notice(/Plan complete/);
	expect(model.requests[1].fresh).toContain("login.js");
	expect(project.has(ARCHIVED)).toBe(true);
	pi.type("/ultraplan limit logins");
	await pi.choose(/Limit logins/, /^Approve only/);
	await pi.command("/plan:board");
	await expectBoard(await pi.notice(/http:/));
	expect(pi.errors()).toEqual([]);
}

async function expectCommandToWork({ project }, command) {
	expect(await runNode(project, [command, "plan", "limit logins", "--wait"])).toMatchObject({
		code: 0,
		stdout: expect.stringContaining("Add a limiter"),
	});
	const terminal = openTerminal(project, [command, "serve", "0"], { columns: 200 });
	await expectBoard(await terminal.shows("http:"));
}

describe.runIf(process.env.CI)("installed", { timeout: 600_000 }, () => {
	let repos: string;
	let tarball: string;

	beforeAll(() => {
		// A repo of the work tree as it is, so that the build and the clone touch nothing here.
		repos = scratchFolder();
		const source = createProject({}, { git: false });
		const tracked = execFileSync("git", ["ls-files", "-z", "-co", "--exclude-standard"], {
			cwd: PACKAGE,
			encoding: "utf8",
		});
		for (const file of tracked.split("\0").filter((name) => name && existsSync(path.join(PACKAGE, name)))) {
			cpSync(path.join(PACKAGE, file), source.path(file));
		}
		source.git("init", "-q");
		source.commit();
		source.git("clone", "-q", "--bare", ".", path.join(repos, "owner", "groundwork"));
		run(source, "npm", ["ci"]);
		tarball = source.path(run(source, "npm", ["pack"]).trim().split("\n").at(-1));
		remove = keepUntilExit();
	}, 600_000);
	let remove: () => Promise<void>;
	afterAll(() => remove());

	test("by `pi install` from git, where nothing is built", async () => {
		const scene = await setUp();
		run(scene.project, "git", ["config", "--global", `url.file://${repos}/.insteadOf`, "https://localhost/"]);
		run(scene.project, process.execPath, [PI, "install", "git:localhost/owner/groundwork"]);
		const installed = path.join(scene.project.agent, "git", "localhost", "owner", "groundwork");
		expect(existsSync(path.join(installed, "dist"))).toBe(false);
		await expectToWorkInPi(scene);
		scene.project.env.PATH += path.delimiter + path.join(PACKAGE, "node_modules", ".bin");
		await expectCommandToWork(scene, path.join(installed, "bin", "groundwork.js"));
	});

	test("by `pi install` from a tarball's folder", async () => {
		const scene = await setUp();
		const folder = path.join(scene.project.home, "package");
		run(scene.project, "tar", ["xzf", tarball], scene.project.home);
		run(scene.project, "npm", ["install", "--omit=dev", "--legacy-peer-deps"], folder);
		run(scene.project, process.execPath, [PI, "install", folder]);
		await expectToWorkInPi(scene);
	});

	test.each(["a tarball", "git"])("by `npm install -g` from %s", async (from) => {
		const scene = await setUp();
		const prefix = path.join(scene.project.home, "global");
		run(scene.project, "npm", [
			"install",
			"-g",
			"--prefix",
			prefix,
			from === "git" ? `git+file://${repos}/owner/groundwork` : tarball,
		]);
		await expectCommandToWork(scene, realpathSync(path.join(prefix, "bin", "groundwork")));
	});

	test("as a library, in the typed program that its page shows", async () => {
		const project = createProject({ "package.json": "{}" }, { git: false });
		const [, example] = /```ts\n([\s\S]*?)```/.exec(readFileSync(path.join(PACKAGE, "docs", "library.md"), "utf8"));
		writeFiles(project.root, { "example.mts": example });
		run(project, "npm", ["install", tarball, "@types/node@22"]);
		const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node", "example.mts"];
		run(project, path.join(PACKAGE, "node_modules", ".bin", "tsc"), flags);
		expect((await runNode(project, ["example.mts"])).stdout).toBe("Approved:\n1. Rate-limit login\n");
	});
});
