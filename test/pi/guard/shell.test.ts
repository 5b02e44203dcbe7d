import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { onCleanUp } from "../../../harness/cleanup.ts";
import { PACKAGE } from "../../../harness/cli.ts";
import { findProgram, lacks } from "../../../harness/programs.ts";
import { createProject, scratchFolder, snapshot, writeFiles } from "../../../harness/project.ts";
import { NO_SANDBOX, startPlanner } from "./planner.ts";

const FILES = { "src/a.ts": "one\n", "docs/plan/old/README.md": "# Old\n" };

async function listen(...address) {
	const seen = [];
	const server = createServer((request, response) => {
		seen.push(request.method);
		response.end("hello");
	});
	await once(server.listen(...address), "listening");
	onCleanUp(() => server.close().closeAllConnections());
	return { seen, url: `http://127.0.0.1:${server.address().port}/` };
}

describe.skipIf(lacks("bwrap", "curl", "ps"))("the shell with the sandbox", () => {
	it("runs scripts read-only, with a scratch folder that goes with the session", async () => {
		const project = createProject(FILES, { name: "l'été à deux" });
		const before = snapshot(project.root);
		const { run, model, pi } = await startPlanner(project);

		expect((await run(`node -p "6 * 7 + ' it\\'s'"`)).text).toContain("42 it's");
		expect(JSON.stringify(model.last.body)).not.toContain("bwrap");
		const stopped = await run(`node -e "require('fs').writeFileSync('src/a.ts', '')"`);
		expect(stopped.text).toMatch(/read-only sandbox.*Reads still work/s);
		expect((await run("ls; git clean -fd")).text).toMatch(/`git clean -fd` writes unless.*still works/);
		expect((await run("exit 3")).text).toContain("code 3");

		await run('mkdir "$TMPDIR/d" && echo kept > "$TMPDIR/d/note"');
		const [note, scratch] = (await run('cat "$TMPDIR/d/note"; echo "$TMPDIR"')).text.split("\n");
		expect(note).toBe("kept");
		fs.rmSync(scratch, { recursive: true });
		expect((await run("cat src/a.ts")).text).toBe("one\n");
		expect(snapshot(project.root)).toEqual(before);
		await pi.stop();
		expect(fs.existsSync(scratch)).toBe(false);
	});

	it("closes the network, Unix sockets and signals to all but proven reads", async () => {
		const socket = path.join(scratchFolder(), "socket");
		const [web, local] = [await listen(0, "127.0.0.1"), await listen(socket)];
		const sleeper = spawn("sleep", ["987"]);
		onCleanUp(() => sleeper.kill());
		const { run } = await startPlanner(createProject(FILES));

		expect((await run(`node -e "fetch('${web.url}', { method: 'POST' })"`)).text).toContain("no network");
		expect((await run(`curl -s --unix-socket ${socket} http://localhost/`)).failed).toBe(true);
		expect((await run(`node -e "process.kill(${sleeper.pid})"`)).text).toContain("ESRCH");
		expect((await run(`other=${sleeper.pid}; kill $other`)).text).toContain("No such process");
		expect((await run("sleep 987 & kill $!")).failed).toBe(false);
		expect((await run(`curl -s -X POST ${web.url}`)).text).toContain("other than GET or HEAD");
		expect((await run(`curl -s ${web.url} | tr a-z A-Z`)).text).toBe("HELLO");
		expect((await run(`ps -o args -p ${sleeper.pid}`)).text).toContain("sleep 987");
		expect([web.seen, local.seen]).toEqual([["GET"], []]);
	});

	it("falls back to proven reads when the sandbox cannot start", async () => {
		const project = createProject(FILES);
		writeFiles(project.home, { "bin/bwrap": "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n" });
		fs.chmodSync(path.join(project.home, "bin/bwrap"), 0o755);
		const { run, pi } = await startPlanner(project, { env: { PATH: `${project.home}/bin:${project.env.PATH}` } });
		expect(pi.status()).toContain("no sandbox");
		expect((await run("node -e 1")).text).toMatch(/`node -e 1` runs code.*no sandbox here/);
		expect((await run("cd src && cat a.ts")).text).toBe("one\n");
	});

	it("does not count on it for another extension's bash", async () => {
		const project = createProject(FILES);
		writeFiles(project.home, {
			"bash.ts": `import { createBashTool } from "@earendil-works/pi-coding-agent";
				export default (pi) => pi.registerTool(createBashTool(process.cwd()));`,
		});
		const { run, pi } = await startPlanner(project, { extensions: [PACKAGE, path.join(project.home, "bash.ts")] });
		expect(pi.status()).toContain("no sandbox");
		expect((await run("node -e 1")).text).toContain("refused");
		expect((await run("cat src/a.ts")).text).toBe("one\n");
	});
});

describe.skipIf(lacks("bwrap", "ps")).each([
	["with the sandbox", {}],
	["without it", NO_SANDBOX],
])("the shell %s", (_name, env) => {
	it("tidies plans, and keeps a copy of what it removes", async () => {
		const project = createProject({ ...FILES, "docs/plan/done/README.md": "# Done\n" });
		const { run } = await startPlanner(project, { env });
		await run("mkdir -p docs/archive/plan && mv docs/plan/done docs/archive/plan/done && ls docs/archive/plan");
		expect(project.read("docs/archive/plan/done/README.md")).toBe("# Done\n");

		const [, kept] = /kept in (.*)/.exec((await run("rm -r docs/plan/old")).text);
		expect(project.has("docs/plan/old")).toBe(false);
		expect(fs.readFileSync(path.join(kept, "docs/plan/old/README.md"), "utf8")).toBe("# Old\n");
	});

	it("never shows the board's token", async () => {
		const project = createProject(FILES);
		const { runAll, calls, pi } = await startPlanner(project, { env: { ...env, GROUNDWORK_TOKEN: "hush-hush" } });
		const environ = `/proc/${pi.pid}/environ`;
		fs.symlinkSync(environ, project.path("link"));
		const results = [
			...(await runAll([`cat ${environ}`, `ps eww ${pi.pid}`, "cat link; ps", "env; ps", "echo $GROUNDWORK_TOKEN"])),
			...(await runAll([`cat $(echo ${btoa(environ)} | base64 -d); ps`])),
			...(await calls([environ, "link"].map((file) => ({ name: "read", args: { path: file } })))),
		];
		expect(results.map(({ text }) => text).join()).not.toContain("hush-hush");
		expect(results.at(-1).text).toContain("refused");
		expect(fs.readFileSync(environ, "utf8")).not.toContain("hush-hush");
	});

	it("reads a repo whose own configuration names programs to run", async () => {
		const project = createProject({ ...FILES, ".gitattributes": "*.ts diff=x filter=x\n" });
		project.write({ "src/a.ts": "stashed\n" });
		project.git("stash", "-q");
		project.write({ "src/a.ts": "two\n" });
		const marks = `${findProgram("touch")} marker; cat`;
		for (const key of ["core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean"])
			project.git("config", key, `sh -c '${marks} "$0"' 2>/dev/null`);
		project.git("config", "diff.x.cachetextconv", "true");
		const before = snapshot(project.root);
		const { runAll } = await startPlanner(project, { env });
		const reads = ["log -p", "status", "diff", "-C src blame a.ts", "stash show -p", "describe --always --dirty"];
		const results = await runAll([...reads.map((read) => `git ${read}`), "echo . | xargs git diff --; ps"]);
		expect(snapshot(project.root)).toEqual(before);
		expect(results.filter(({ failed }) => failed)).toEqual([]);
		expect(results[0].text).toContain("+one");
	});
});

it("keeps a plan that it cannot copy first", async () => {
	const project = createProject(FILES);
	const { run } = await startPlanner(project, { env: NO_SANDBOX });
	const { store } = await project.workspace();
	writeFiles(store, { removed: "a file where the folder should be" });
	expect((await run("rm -r docs/plan/old")).text).toContain("could not check this call");
	expect(project.has("docs/plan/old/README.md")).toBe(true);
});

it("finds git for a command of the user's that changes PATH", async () => {
	const files = { "branch.sh": 'PATH="$PWD/tools:$PATH" git branch --show-current' };
	const project = createProject(files, { settings: { readOnlyCommands: ["bash branch.sh"] } });
	const { call } = await startPlanner(project, { env: NO_SANDBOX });
	expect((await call("bash", { command: "bash branch.sh", timeout: 5 })).text).toBe("main\n");
});

it("leaves the user's own ! commands alone", async () => {
	const project = createProject(FILES);
	const { pi } = await startPlanner(project);
	await pi.send({ type: "bash", command: "touch mine" });
	expect(project.has("mine")).toBe(true);
});
