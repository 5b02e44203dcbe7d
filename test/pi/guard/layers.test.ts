// The throwaway layer over the project and the home folder, with each way to mount it and with none.
import path from "node:path";
import { describe, expect, it } from "vitest";
import { lacks, noOverlays, oldBubblewrap, standIns } from "../../../harness/programs.ts";
import { createProject, snapshot, writeFiles } from "../../../harness/project.ts";
import { startPlanner } from "./planner.ts";

const FILES = { "src/a.ts": "one\n", "src/b.ts": "two\n", ".gitignore": "out/\n" };

const node = (code) => `node -e 'const fs = require("fs"); ${code}'`;

/** `programs` stand first on the PATH. */
async function planner(programs, options = {}) {
	const project = createProject(FILES, { name: "a,b: l'été" });
	writeFiles(project.home, { ".cache/tool/warm": "cached\n" });
	const bin = standIns(programs);

	const look = () => [snapshot(project.root), snapshot(path.join(project.home, ".cache"))];
	const before = look();
	const cwd = project.path(options.cwd ?? ".");
	const session = await startPlanner(project, { cwd, env: { PATH: `${bin}:${project.env.PATH}` } });
	return { ...session, project, expectUntouched: () => expect(look()).toEqual(before) };
}

describe.skipIf(lacks("bwrap", "unshare")).each([
	["the system's bubblewrap", {}],
	["one that cannot mount overlays", oldBubblewrap()],
])("with %s", (_name, programs) => {
	it("lets a tool use its caches, which start warm and are forgotten, without a word", async () => {
		const { run, expectUntouched } = await planner(programs);
		const tool = node(`
			const cache = process.env.HOME + "/.cache/tool/warm";
			for (const folder of ["node_modules/.vite-temp", "out", ".mypy_cache"]) {
				fs.mkdirSync(folder, { recursive: true });
				fs.writeFileSync(folder + "/x", "");
			}
			fs.appendFileSync(cache, "more");
			fs.closeSync(fs.openSync("src/a.ts", "r+"));
			console.log(fs.readFileSync(cache, "utf8"));`);
		for (const _ of [1, 2]) expect(await run(tool)).toEqual({ text: "cached\nmore\n", failed: false });
		expect((await run("git add --dry-run .; git status --short")).failed).toBe(false);
		expectUntouched();
	});

	it("names the source files that were thrown away", async () => {
		const { run, expectUntouched } = await planner(programs, { cwd: "src" });
		const changes = `fs.writeFileSync("a.ts", "ONE\\n"); fs.rmSync("b.ts"); fs.mkdirSync("../new"); fs.writeFileSync("../new/c", "")`;
		const { text } = await run(`${node(changes)}; cat a.ts`);
		expect(text).toMatch(/^ONE\n.*thrown away: \.\.\/new\/, a\.ts, b\.ts\./s);
		expect((await run("cat a.ts b.ts")).text).toBe("one\ntwo\n");

		const commit = node(`require("child_process").execSync("git commit --allow-empty -m x")`);
		expect((await run(commit)).text).toContain("thrown away: ../.git/refs/heads/main.");
		expect((await run("echo 1 > a.ts")).text).toContain("refused this command");
		expectUntouched();
	});

	it("shows each command the files as they are now", async () => {
		const { run, project } = await planner(programs);
		expect((await run("cat src/a.ts src/new.ts")).failed).toBe(true);
		project.write({ "src/a.ts": "edited\n", "src/new.ts": "new\n" });
		expect((await run("cat src/a.ts src/new.ts")).text).toBe("edited\nnew\n");
	});

	it("lets Node talk to its own children through a socket", async () => {
		const { run } = await planner(programs);
		const talk = node(`
			const socket = process.env.TMPDIR + "/own.pipe";
			const server = require("net").createServer((each) => each.pipe(process.stdout) && server.close());
			const child = "net.connect(process.argv[1]).end(String(6 * 7))";
			server.listen(socket, () => require("child_process").execFile("node", ["-e", child, socket]));`);
		expect(await run(talk)).toEqual({ text: "42", failed: false });
	});
});

describe.skipIf(lacks("bwrap"))("where nothing can mount an overlay", () => {
	it("moves the caches, keeps the project read-only, and says so whatever a tool's words", async () => {
		const { run, expectUntouched } = await planner(noOverlays());
		const caches = ["MYPY_CACHE_DIR", "RUFF_CACHE_DIR", "CARGO_TARGET_DIR", "GOCACHE"];
		const usesThem = node(`for (const name of ${JSON.stringify(caches)}) fs.mkdirSync(process.env[name])`);
		expect((await run(usesThem)).failed).toBe(false);

		const { text } = await run(node(`try { fs.writeFileSync("src/a.ts", "") } catch { process.exit(2) }`));
		expect(text).toMatch(/read-only sandbox.*point that at \$TMPDIR/);
		expectUntouched();
	});
});
