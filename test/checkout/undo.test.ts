import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { cleanUp } from "../../harness/cleanup.ts";
import { createProject, scratchFolder, snapshot } from "../../harness/project.ts";
import { joinChanges, unsureFiles, withoutUnsure } from "../../src/checkout/changes.ts";
import { targetsOf } from "../../src/checkout/snapshots/targets.ts";
import { listFolder } from "../../src/workspace/folders.ts";
import { filesOf, LINES, projectWith, record } from "./recorded.ts";

const sh = (project, command) =>
	execSync(command, { cwd: project.root, env: project.env, encoding: "utf8", stdio: "pipe" });
const many = (folder, count) =>
	Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder}/${n}.txt`, `${n}`]));

/** Runs `command` as the agent's shell would, undoes it, and expects everything back. */
async function expectUndone(project, command, between = () => {}) {
	const [before, status] = [filesOf(project), project.git("status", "--short", "--ignore-submodules=none")];
	const { changesOf, takeBack } = await record(project);
	const named = targetsOf(command, project.root).map(({ file }) => path.relative(project.root, file));
	const changes = await changesOf(() => sh(project, command), named);
	expect(filesOf(project)).not.toEqual(before);
	between();

	expect(await takeBack(changes)).toMatchObject({ overlapping: [], unrecorded: [] });
	expect(filesOf(project)).toEqual(before);
	return status;
}

describe("undo gives back the same bytes and modes", () => {
	test("after every kind of change in a dirty tree, without a write to git's own folder", async () => {
		const project = projectWith({ "sub/a.txt": "a\n", "run.sh": "" });
		project.write({ "shared.txt": `mine\n${LINES}`, "staged.txt": "staged\n", "private é.txt": "secret\n" });
		project.git("add", "staged.txt");
		const before = snapshot(project.root);
		const { changesOf, takeBack } = await record(project, "sub");
		const changes = await changesOf(() => {
			project.write({
				"shared.txt": "agent\n",
				"private é.txt": "x",
				"deep/new/*.bin": Buffer.from([0, 255]),
				"staged.txt": "",
			});
			sh(project, "rm old.txt; chmod 755 run.sh; rm -r sub; ln -s deep sub");
		});
		await takeBack(changes);
		expect(snapshot(project.root)).toEqual(before);
	});

	test("of an ignored .env that was moved, and of a large untracked file that was cut short", async () => {
		const project = projectWith({ ".gitignore": ".env\n" });
		project.write({ ".env": "KEY=1\n", "data.bin": Buffer.alloc(24 << 20, 7) });
		await expectUndone(project, "mkdir config; mv .env config/local.env; truncate -s 10 data.bin");
	});

	test.each([
		["a clean filter", "*.nb filter=strip", "filter.strip.clean", "grep -v output"],
		["text=auto", "* text=auto", "core.eol", "lf"],
		["autocrlf", "", "core.autocrlf", "input"],
		["safecrlf", "* text", "core.safecrlf", "true"],
	])("under %s", async (_name, attributes, key, value) => {
		const project = projectWith({ ".gitattributes": attributes });
		if (key !== "core.safecrlf") project.git("config", key, value);
		project.write({ "a.nb": "code\r\noutput\r\nmixed\n", "b.nb": "code\r\noutput\r\n" });
		project.commit();
		project.git("config", key, value);
		await expectUndone(project, "printf 'new\\r\\nline\\n' > a.nb; rm b.nb");
	});

	test("of a staged edit that git has since collected", async () => {
		const project = projectWith();
		project.write({ "old.txt": "staged\n" });
		project.git("add", "old.txt");
		await expectUndone(project, "echo agent > old.txt; git reset -q; git gc -q --prune=now");
	});

	test("of a committed file whose commit has since been collected", async () => {
		const project = projectWith();
		const rewrite = () =>
			sh(project, "git commit -qa --amend -m New; git reflog expire --expire=now --all; git gc -q --prune=now");
		await expectUndone(project, "echo agent > old.txt", rewrite);
	});

	test("of ignored, skip-worktree and submodule files, whatever wrote them", async () => {
		const [project, library] = [projectWith({ ".gitignore": "local/\n" }), createProject(many("lib", 300))];
		project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendored");
		project.commit();
		project.git("update-index", "--skip-worktree", "old.txt");
		project.write({ "old.txt": "mine\n", "local/settings.json": "{}", "vendored/lib/1.txt": "mine" });
		const files = "old.txt local/settings.json vendored/lib/1.txt vendored/lib/2.txt";
		await expectUndone(project, `for file in ${files}; do echo agent > "$file"; done`);
	});

	test("of a file deep in a large ignored folder, if the command names it", async () => {
		const project = projectWith({ ".gitignore": "data/\n" });
		project.write(many("data/deep", 300));
		await expectUndone(project, "cd data && echo agent > deep/7.txt && echo new > deep/new.txt");
	});

	test("of a private file, an empty folder and a staged rename", async () => {
		const project = projectWith({ "key.txt": "k" });
		sh(project, "chmod 600 key.txt; mkdir -m 700 empty gone");
		const status = await expectUndone(project, "rm key.txt; rmdir gone; touch empty/a; git mv old.txt new.txt");
		expect(project.git("status", "--short")).toBe(status);
	});

	test("of a file whose size and time were kept, in the same second", async () => {
		const project = projectWith();
		await expectUndone(
			project,
			"cp -p old.txt .t; echo new > old.txt; touch -r .t old.txt; rm .t; chmod 640 shared.txt",
		);
	});
});

describe("what was not recorded", () => {
	test("is named and left, and a file that came from there is not removed", async () => {
		const [project, outside] = [projectWith({ ".gitignore": "data/\n" }), scratchFolder()];
		project.write(many("data", 300));
		fs.writeFileSync(`${outside}/only-copy.csv`, "1");
		sh(project, "truncate -s 101M huge.bin");
		await sleep(50);
		const { changesOf, takeBack } = await record(project);
		const changes = await changesOf(() =>
			sh(project, `mv data/1.txt ${outside}/only-copy.csv .; truncate -s 5 huge.bin; rm old.txt`),
		);

		expect((await takeBack(changes)).unrecorded.sort()).toEqual(["1.txt", "data/", "huge.bin", "only-copy.csv"]);
		expect(["1.txt", "huge.bin", "only-copy.csv", "old.txt"].filter(project.has)).toHaveLength(4);
	});

	test("is not taken for new when a change to .gitignore brings it into sight", async () => {
		const project = projectWith({ ".gitignore": ".env\ndata/\n" });
		project.write({ ".env": "KEY=1\n", ...many("data", 300) });
		await sleep(50);
		const before = filesOf(project);
		const { changesOf, takeBack } = await record(project);
		await takeBack(await changesOf(() => project.write({ ".gitignore": "" })));
		expect(filesOf(project)).toEqual(before);
	});
});

describe("the user's edits", () => {
	test("on other lines stay, whether they came between the agent's or after", async () => {
		const project = projectWith();
		const { changesOf, takeBack } = await record(project);
		const edit = (from, to) => () => project.write({ "shared.txt": project.read("shared.txt").replace(from, to) });
		const first = await changesOf(edit("line 1\n", "agent\n"));
		edit("line 7\n", "mine\n")();
		const second = await changesOf(edit("line 12\n", "agent\n"));
		edit("line 18\n", "mine\n")();

		expect((await takeBack(joinChanges(first, second))).merged).toEqual(["shared.txt"]);
		expect(project.read("shared.txt")).toBe(LINES.replace("line 7\n", "mine\n").replace("line 18\n", "mine\n"));
	});

	test("on the same lines, or in a file that was made again, stop the undo unless it may overwrite them", async () => {
		const project = projectWith();
		const before = filesOf(project);
		const { changesOf, takeBack } = await record(project);
		const changes = await changesOf(() => sh(project, "rm old.txt; echo agent > shared.txt; touch new.txt"));
		project.write({ "shared.txt": "agent\nmine\n", "old.txt": "remade\n" });
		const mine = filesOf(project);

		expect([(await takeBack(changes)).overlapping, filesOf(project)]).toEqual([["old.txt", "shared.txt"], mine]);
		const { moves } = await takeBack(changes, true);
		expect(filesOf(project)).toEqual(before);
		await takeBack(moves);
		expect(filesOf(project)).toEqual(mine);
	});

	test("during a command are told from the lines that the agent is known to have written", async () => {
		const project = projectWith();
		const { changesOf, takeBack } = await record(project);
		const written = await changesOf(() => sh(project, "sed -i 's/line 1$/agent/' shared.txt"), ["shared.txt"]);
		const saved = await changesOf(() => sh(project, "echo mine >> shared.txt; mkdir notes; echo mine > notes/a.md"));
		const all = joinChanges(written, saved);

		expect(unsureFiles(all)).toEqual(["shared.txt", "notes/a.md"]);
		await takeBack(withoutUnsure(all, []));
		expect([project.read("shared.txt"), project.read("notes/a.md")]).toEqual([`${LINES}mine\n`, "mine\n"]);
	});
});

describe("a change during a command", () => {
	test("is unsure if it came in the middle, although the command writes that file", async () => {
		const project = projectWith();
		const { changesOf } = await record(project);
		const work = () =>
			sh(project, "echo agent | tee -a old.txt shared.txt; sleep 0.6; echo mine >> shared.txt; sleep 0.6");
		expect(unsureFiles(await changesOf(work, ["old.txt", "shared.txt"]))).toEqual(["shared.txt"]);
	});

	test("is sure if a script names the file, or a package manager wrote it", async () => {
		const project = projectWith({ "package.json": "{}" });
		const { changesOf } = await record(project);
		const script = `python3 -c "open('app.py', 'w').write('x')"`;
		const work = () => sh(project, `${script}; date | tee package.json > package-lock.json`);
		const changes = await changesOf(work, [], [script]);
		expect([changes.length, unsureFiles(changes)]).toEqual([3, []]);
	});
});

test("a nested repository that was deleted gets its files back, and its history is named as lost", async () => {
	const project = projectWith();
	sh(project, "git init -q nested; echo n > nested/n.txt; mkdir empty");
	const { changesOf, takeBack } = await record(project);
	const { unrecorded } = await takeBack(await changesOf(() => sh(project, "git clean -ffdxq")));
	expect([unrecorded, project.read("nested/n.txt"), project.has("empty")]).toEqual([["nested/.git/"], "n\n", true]);
});

test("a file that was only touched is no change, and nor is what a test run leaves in ignored places", async () => {
	const project = projectWith({ ".gitignore": "dist/\n__pycache__/\n" });
	project.write({ "__pycache__/a.pyc": "1" });
	const { changesOf } = await record(project);
	expect(
		await changesOf(() => sh(project, "touch old.txt; mkdir dist; date > dist/a.js; date > __pycache__/a.pyc")),
	).toEqual([]);
});

test("a secret or ignored file is stored only once it changes, and nothing stored is open to others", async () => {
	const project = projectWith({ ".gitignore": ".env\n" });
	const secrets = { ".env": "A=1\n", "secrets.json": "{}" };
	project.write(secrets);
	const { changesOf, snapshots } = await record(project);
	const stored = () => Object.values(secrets).map((text) => snapshots.has(snapshots.idOf(Buffer.from(text))));

	await snapshots.patch(await changesOf(() => sh(project, "cp .env /dev/null; echo new > old.txt")));
	expect(stored()).toEqual([false, false]);
	await changesOf(() => sh(project, "rm .env secrets.json"));
	expect(stored()).toEqual([true, true]);
	expect(sh(project, `find ${snapshots.folder} -perm /077`)).toBe("");
});

test.each([
	["echo a > a.txt 2>&1; cat b.txt >> 'c d.txt' < in.txt", ["a.txt", "c d.txt"]],
	["cd sub && rm -f x y; (cd deep; touch z); touch w", ["sub/x", "sub/y", "sub/deep/z", "sub/w"]],
	["cp old.txt new.txt; mv shared.txt sub", ["new.txt", "sub/shared.txt", "shared.txt"]],
	["rm sub/*.txt; sed -n 1p old.txt; node --test old.txt", ["sub/a.txt"]],
	['cd "$DIR"; rm old.txt', []],
])("the command %s plainly writes %j", (command, files) => {
	const { root } = createProject({ "sub/a.txt": "" }, { git: false });
	expect(targetsOf(command, root).map(({ file }) => path.relative(root, file))).toEqual(files);
});

test("for any tree, git settings and edits, undo gives back the same or changes nothing, and redo reverses it", async () => {
	const name = fc.constantFrom("a", "b.txt", "d", "d/a", "d/e/é f.txt", "x.log", "out/a", ".env", "n.nb", '-\n"');
	const content = fc
		.array(fc.constantFrom("one\n", "two\r\n", "output\n", "$Id$\n", "\0\xff", ""))
		.map((parts) => parts.join(""));
	const edit = fc.oneof(
		{ weight: 4, arbitrary: fc.record({ write: name, content }) },
		fc.record({ remove: name }),
		fc.record({ move: name, to: name }),
		fc.record({ link: name, to: name }),
		fc.record({ folder: name }),
		fc.record({ chmod: name, mode: fc.constantFrom(0o700, 0o755, 0o775) }),
		fc.record({ git: fc.constantFrom("add -A", "reset -q", "gc -q --prune=now") }),
	);
	const edits = fc.array(edit, { maxLength: 6, size: "max" });
	const setting = fc.constantFrom(
		"core.autocrlf true",
		"core.autocrlf input",
		"core.fileMode false",
		"core.ignoreStat true",
	);
	const attribute = fc.constantFrom("* text=auto", "*.txt eol=crlf", "* ident", "*.nb filter=strip");

	/** An edit that does not fit the tree as it is, is skipped. */
	function apply(project, each) {
		const file = project.path(each.write ?? each.remove ?? each.move ?? each.link ?? each.folder ?? each.chmod ?? "");
		try {
			if (each.write) project.write({ [each.write]: Buffer.from(each.content, "latin1") });
			if (each.remove) fs.rmSync(file, { recursive: true });
			if (each.move) fs.renameSync(file, project.path(each.to));
			if (each.link) fs.symlinkSync(each.to, file);
			if (each.folder) fs.mkdirSync(file, { recursive: true });
			if (each.chmod) fs.chmodSync(file, each.mode);
			if (each.git) sh(project, `git ${each.git}`);
		} catch {}
	}

	const outcomes = { undone: 0, refused: 0 };
	const property = fc.asyncProperty(
		fc.record({ settings: fc.array(setting), attributes: fc.array(attribute), committed: edits, dirty: edits }),
		fc.array(edits, { minLength: 1, maxLength: 3 }),
		fc.option(edits, { freq: 2 }),
		async ({ settings, attributes, committed, dirty }, turns, later) => {
			const project = createProject({ ".gitignore": "*.log\nout/\n.env\n", ".gitattributes": attributes.join("\n") });
			for (const each of [...settings, "filter.strip.clean 'sed /output/d'"]) sh(project, `git config ${each}`);
			for (const each of committed) apply(project, each);
			sh(project, "git add -A; git commit -q --allow-empty -m Tree");
			for (const each of dirty) apply(project, each);

			const before = filesOf(project);
			const { changesOf, takeBack } = await record(project);
			let changes = [];
			for (const turn of turns) {
				const named = ["a", "b.txt", "d", "x.log", "out", ".env", "n.nb", '-\n"', "é f.txt", "e"];
				const tools = () => turn.map((each) => apply(project, each));
				changes = joinChanges(changes, await changesOf(tools, named));
			}
			for (const each of later ?? []) apply(project, each);
			const after = filesOf(project);

			const plan = await takeBack(changes).catch(() => undefined);
			const isRefused = !plan || plan.overlapping.length > 0;
			outcomes[isRefused ? "refused" : "undone"]++;
			if (!later) expect([isRefused, filesOf(project)]).toEqual([false, before]);
			if (!isRefused) await takeBack(plan.moves);
			expect(filesOf(project)).toEqual(after);
			expect(listFolder(project.root).join()).not.toContain(".groundwork");
			await cleanUp();
		},
	);
	await fc.assert(property, { seed: Number(process.env.SEED ?? 14), numRuns: Number(process.env.RUNS ?? 40) });
	expect(outcomes.undone).toBeGreaterThan(outcomes.refused);
	expect(outcomes.refused).toBeGreaterThan(0);
});
