// How the work of steps that ran side by side comes together on the run's branch.
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:net";
import { expect, test } from "vitest";
import { bash, write } from "../../harness/model.ts";
import { scratchFolder } from "../../harness/project.ts";
import { done } from "../../harness/steps.ts";
import { until } from "../../harness/wait.ts";
import { held } from "../pi/scene.ts";
import { HOLDER } from "../ways.ts";
import { free, inParallel, part } from "./side-by-side.ts";

/** Both steps begin on the same commit. Step 1 lands, and then step 2 is claimed. */
async function race(first, second, then, { steps = [free, free], ...options } = {}) {
	const [firstClaim, secondClaim] = [held(done()), held(done())];
	const scripts = {
		1: [bash(`touch part-1.txt; ${first}`), firstClaim],
		2: [bash(`touch part-2.txt; ${second}`), secondClaim, ...then],
	};
	const run = await inParallel(steps, scripts, options);
	await run.asked(2, 2);
	firstClaim.release();
	await run.landed(1);
	secondClaim.release();
	return run;
}

const files = { "list.txt": "a\nb\nc\nd\ne\nf\n" };

test("changes to one file that do not overlap are merged, across a rename too, with no call of the model", async () => {
	const run = await race("mv list.txt moved.txt; sed -i s/a/one/ moved.txt", "sed -i s/f/two/ list.txt", [], { files });
	expect([(await run.command).code, run.model.requests.length]).toEqual([0, 4]);
	expect(await run.read("moved.txt")).toBe("one\nb\nc\nd\ne\ntwo\n");
});

test("a conflict goes back to the step's own agent, and its markers never land", async () => {
	const then = [
		bash("cat list.txt; mv list.txt moved.txt"),
		done(),
		bash("grep -v '^[<>]' moved.txt > list.txt; rm moved.txt"),
		done(),
		write("list.txt", "one two\n"),
		done(),
	];
	const run = await race("sed -i s/a/one/ list.txt", "sed -i s/a/two/ list.txt", then, { files });
	expect([(await run.command).code, await run.outcome()]).toEqual([0, "done: proven, proven"]);

	const told = run.requestsOf(2).map(({ fresh }) => fresh);
	expect(told[2]).toContain("Merge conflict in list.txt");
	expect(told[3]).toContain("<<<<<<< yours\ntwo\n=======\none\n>>>>>>> landed");
	expect(told[4]).toContain("Conflict markers are still in moved.txt");
	expect(told[6]).toContain("Conflict markers are still in list.txt");
	expect([await run.read("list.txt"), await run.commits()]).toEqual(["one two\n", ["Part 1", "Part 2"]]);
	expect(run.requestsOf(1)).toHaveLength(2);
});

test("an agent that never settles its conflict has its step blocked, with its work kept", async () => {
	const run = await race("sed -i s/a/one/ list.txt", "sed -i s/a/two/ list.txt", Array(3).fill(done()), { files });
	const { waiting, agents } = await run.halted();
	expect(waiting.message).toContain("claimed 3 times with a conflict in list.txt");
	expect([await run.commits(), existsSync(`${agents[0].worktree}/part-2.txt`)]).toEqual([["Part 1"], true]);
});

test("a file that one step deletes and another changes is a conflict too", async () => {
	const run = await race("rm list.txt", "echo g >> list.txt", [bash("mv list.txt mine.txt"), done()], { files });
	await run.halted();
	expect(run.requestsOf(2)[2].fresh).toContain("list.txt deleted in landed and modified in yours");
	expect(await run.read("mine.txt")).toContain("g\n");
});

test("a conflict with no markers that the agent leaves as it is raises a doubt", async () => {
	const run = await race("printf 'a\\0' > logo.bin", "printf 'b\\0' > logo.bin", [done(), done()], {
		files: { "logo.bin": "\0" },
	});
	const { code, stdout } = await run.command;
	expect([code, (await run.status()).doubts]).toMatchObject([3, [{ kind: "conflict", number: 2 }]]);
	expect(stdout).toContain("It had a conflict with earlier work in logo.bin");
});

test("the pointers of Git LFS are not merged as text", async () => {
	const options = { files: { ".gitattributes": "*.bin merge=lfs\n", "large.bin": "oid 0\n" } };
	const run = await race("echo oid 1 > large.bin", "echo oid 2 > large.bin", [done(), done()], options);
	expect([(await run.command).code, await run.read("large.bin")]).toEqual([3, "oid 2\n"]);
});

test("a file of one step where another has a folder is settled like any conflict", async () => {
	const run = await race("echo a > thing", "mkdir thing; echo b > thing/b", [bash("mv thing~landed thing/a"), done()]);
	expect([(await run.command).code, await run.read("thing/a"), await run.read("thing/b")]).toEqual([0, "a\n", "b\n"]);
});

test("an agent that resets its copy to before the merge gets the conflict again, and undoes no landed work", async () => {
	const then = [bash("git reset -q --hard mine"), done(), write("list.txt", "one two\n"), done()];
	const second = "sed -i s/a/two/ list.txt; git add -A; git commit -qm wip; git tag mine";
	const run = await race("sed -i s/a/one/ list.txt", second, then, { files });
	expect([await run.outcome(), await run.read("part-1.txt")]).toEqual(["done: proven, proven", ""]);
	expect(run.requestsOf(2)[4].fresh).toContain("Merge conflict in list.txt");
});

test("of two steps that pass alone and fail together, the later goes back to its agent and does not land", async () => {
	const mend = held(bash("echo 'greet' > use.sh"));
	const steps = [free, { ...free, check: "bash -c '. ./lib.sh; . ./use.sh'" }];
	const options = { steps, files: { "lib.sh": "hello() { true; }\n" } };
	const run = await race("sed -i s/hello/greet/ lib.sh", "echo hello > use.sh", [mend, done()], options);

	await run.asked(2, 3);
	expect(run.requestsOf(2)[2].fresh).toMatch(/your copy now has it: lib.sh, part-1.txt.*hello: command not found/s);
	expect(await run.commits()).toEqual(["Part 1"]);
	mend.release();
	expect([(await run.command).code, await run.commits()]).toEqual([0, ["Part 1", "Part 2"]]);
});

test("a check that another step has made pass proves nothing about this one", async () => {
	const steps = [free, { ...free, check: "test -f part-1.txt" }];
	const run = await race("true", "echo 2 > part-2.txt", [], { steps });
	expect(await run.outcome()).toBe("done: proven, passed");
});

test("checks that share something outside the copies never run at once", async () => {
	const port = `${scratchFolder()}/port`;
	const check = (number) =>
		`mkdir ${port} || touch ${port}-clash; sleep 0.2; rmdir ${port}; test -f part-${number}.txt`;
	const run = await inParallel([1, 2, 3].map((number) => ({ ...free, check: check(number) })));
	expect([await run.outcome(), existsSync(`${port}-clash`)]).toEqual(["done: proven, proven, proven", false]);
});

test("a check that fails while another agent's command holds the port is run again alone", async () => {
	const port = `${scratchFolder()}/port`;
	const [claim, holding] = [
		held(done()),
		held(bash(`touch ${port}; until test -e ${port}-met; do sleep 0.05; done; rm ${port}`)),
	];
	const steps = [{ ...free, check: `test -f part-1.txt && { ! test -e ${port} || ! touch ${port}-met; }` }, free];
	const run = await inParallel(steps, { 1: [part(1)[0], claim], 2: [holding, ...part(2)] });
	await run.asked(1, 2);
	holding.release();
	await until(() => existsSync(port));
	claim.release();
	expect([await run.outcome(), run.requestsOf(1).length]).toEqual(["done: proven, proven", 2]);
});

test("a server that another agent has left on a check's port is stopped, and that agent is told", async () => {
	const probe = createServer().listen(0, "127.0.0.1");
	await once(probe, "listening");
	const listen = (then) => `node -e 'net.createServer().listen(${probe.address().port}, "127.0.0.1", () => ${then})'`;
	const ready = `${scratchFolder()}/ready`;
	const [check, server] = [listen("process.exit()"), listen(`fs.mkdirSync("${ready}")`)];
	probe.close();

	const [claim, start, work] = [held(done()), held(bash(`${server} >/dev/null 2>&1 &`)), held(part(2)[0])];
	const run = await inParallel([{ ...free, check }, free], { 1: [part(1)[0], claim], 2: [start, work, done()] });
	await run.asked(1, 2);
	start.release();
	await Promise.all([run.asked(2, 2), until(() => existsSync(ready))]);
	claim.release();
	await run.landed(1);
	work.release();
	expect([await run.outcome(), run.requestsOf(1).length]).toEqual(["done: passed, proven", 2]);
	expect(run.requestsOf(2)[2].fresh).toContain("Your server on port");
});

test.each(["on", "off"])(
	"what a step installs or generates reaches the other copies, with the sandbox %s",
	async (sandbox) => {
		const install = (name) =>
			`mkdir -p node_modules/${name} gen; echo ${name} | tee node_modules/${name}/index.js gen/${name}.txt`;
		const check = "cat node_modules/{old,one,two}/index.js gen/{one,two}.txt";
		const prepare = (project) => {
			project.write({ "node_modules/old/index.js": "old\n" });
			project.env.GROUNDWORK_SANDBOX = sandbox;
		};
		const steps = [free, free, { after: [1, 2], check }, { after: [1, 2], check }];
		const run = await race(install("one"), install("two"), [], {
			steps,
			prepare,
			files: { ".gitignore": "node_modules\ngen\n" },
		});

		const { status, execResult } = await run.halted();
		expect([status, run.project.has("node_modules/one")]).toEqual(["done", false]);
		expect(execResult.note).not.toContain("copies");
	},
);

test("a crash between a step's check and its commit has it checked again on what lands meanwhile", async () => {
	const mark = `${scratchFolder()}/once`;
	const prepare = (project) => {
		const kill = `test -e ${mark} || { touch ${mark}; kill -9 $(cat ${mark}.pid); sleep 5; }`;
		project.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${kill}\n` });
		chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
	};
	const claim = held(done());
	const scripts = {
		1: [bash(`echo ${HOLDER} > ${mark}.pid; echo 1 > part-1.txt`), claim],
		2: [part(2)[0], held("unsent"), done()],
	};
	const run = await inParallel([{ ...free, check: "test -f part-1.txt && ls" }, free], scripts, { prepare });
	await run.asked(2, 2);
	claim.release();
	expect((await run.halted()).status).toBe("interrupted");

	// A person commits to the branch before the run goes on.
	const { branch } = (await run.status()).execResult;
	run.project.git("switch", "-q", branch);
	run.project.write({ "mine.txt": "mine\n" });
	run.project.commit("Mine");
	run.project.git("switch", "-q", "main");

	const { code } = await run.cli("resume", run.id);
	expect([code, run.requestsOf(1).length]).toEqual([0, 2]);
	expect((await run.commits()).sort()).toEqual(["Mine", "Part 1", "Part 2"]);
	expect((await run.status()).steps[0].results[0].output).toContain("mine.txt");
});

test("a crash just after a step's commit has reached the branch lands it once", async () => {
	const mark = `${scratchFolder()}/once`;
	const prepare = (project) => {
		const isLanding = `case "$*" in *"update-ref -m commit: Part 1"*) true;; *) false;; esac`;
		const git = `#!/bin/sh\nPATH="${project.env.PATH}" git "$@"; status=$?\n${isLanding} && mkdir ${mark} && kill -9 $PPID\nexit $status\n`;
		project.write({ "../bin/git": git });
		chmodSync(project.path("../bin/git"), 0o755);
		project.env.PATH = `${project.path("../bin")}:${project.env.PATH}`;
	};
	const claim = held(done());
	const scripts = { 1: [part(1)[0], claim], 2: [held("unsent"), ...part(2)] };
	const run = await inParallel([free, free, { after: [1, 2] }], scripts, { prepare });
	await run.asked(2);
	claim.release();
	expect([(await run.halted()).status, await run.commits()]).toEqual(["interrupted", ["Part 1"]]);

	expect([(await run.cli("resume", run.id)).code, run.requestsOf(1).length]).toEqual([0, 2]);
	expect(await run.commits()).toEqual(["Part 1", "Part 2", "Part 3"]);
});
