// Real projects' own tests, type checks and linters while planning. The argument is a folder with a clone of each, with
// its dependencies installed. Each command first runs in bare Pi, which warms its caches and shows that it passes.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { noOverlays, standIns } from "../../harness/programs.ts";
import { createProject, snapshot } from "../../harness/project.ts";
import { startPlanner } from "../../test/pi/guard/planner.ts";
import { report, time } from "../report.ts";

const COMMANDS: Record<string, string[]> = {
	ufo: [
		"npx vitest run",
		"npx vitest run --coverage",
		"npx prettier --check src/index.ts",
		"npx tsc --noEmit --incremental --skipLibCheck",
		"npx eslint --cache --ext .ts src",
		"npx tsx src/index.ts",
	],
	"commander.js": ["npm test", "npm run check:type:js", "npm run check:lint", "npx prettier --check --cache lib"],
	itsdangerous: [
		"PYTHONPATH=src pytest -q",
		"PYTHONPATH=src pytest -q --cov",
		"mypy",
		"uv run --no-project python -c 'print(1)'",
	],
	click: ["PYTHONPATH=src python -m pytest -q tests/test_types.py", "ruff check src", "ruff format --check src"],
	walkdir: ["cargo check", "cargo test", "cargo clippy", "cargo build --release", "cargo doc --no-deps"],
	chi: ["go test .", "go vet ./...", "go build ./...", "go test -cover -run Tree ."],
	uuid: ["go test ./...", "go test -coverprofile=cover.out .", "gofmt -l .", "git add --dry-run ."],
};

/** Pi has a scratch folder of its own. The tools have the user's home, where their caches are. */
function piIn(cwd: string, options: { args?: string[]; extensions?: string[] }, PATH = process.env.PATH ?? "") {
	const project = createProject({}, { git: false });
	return startPlanner(project, { cwd, env: { PATH, HOME: homedir(), PI_CODING_AGENT_DIR: project.agent }, ...options });
}

export default async function tools([folder]: string[]): Promise<void> {
	const names = Object.keys(COMMANDS);
	if (!folder || !names.every((name) => existsSync(path.join(folder, name))))
		return console.log(`Give a folder that holds installed clones of: ${names.join(", ")}`);

	const tallies = ["bare Pi", "planning", "planning with no overlays"].map((way) => ({ way, passed: 0, ms: 0 }));
	let changed = 0;
	for (const [name, commands] of Object.entries(COMMANDS)) {
		const cwd = path.resolve(folder, name);
		const sessions = [
			await piIn(cwd, { args: [], extensions: [] }),
			await piIn(cwd, {}),
			await piIn(cwd, {}, standIns(noOverlays()) + path.delimiter + process.env.PATH),
		];
		for (const command of commands) await sessions[0].run(command);

		let before = {};
		for (const [at, tally] of tallies.entries()) {
			for (const command of commands)
				tally.ms += await time(async () => {
					const { failed, text } = await sessions[at].run(command);
					if (failed) console.log(`${tally.way}, ${name}: ${command} failed: ${JSON.stringify(text.slice(0, 200))}`);
					else tally.passed++;
				});
			if (at === 0) before = snapshot(cwd);
		}
		if (!isDeepStrictEqual(snapshot(cwd), before)) changed++;
		for (const { pi } of sessions) await pi.stop();
	}

	const total = Object.values(COMMANDS).flat().length;
	for (const { way, passed, ms } of tallies) {
		report(`${way}: of ${total} commands, pass`, passed, "", way === "planning" ? "≥ 28" : undefined);
		report(`${way}: all of them take`, ms / 1000, "s");
	}
	report("projects that planning changed", changed, "", "0");
}
