// The step loop's overhead. The scripted model answers at once, so nothing of ours can hide behind its thinking: a step
// is one write and one claim, timed from request to request. Pi's own time for two requests and the check's are taken off.
import { startModel, write } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { createProject, scratchFolder } from "../../harness/project.ts";
import { runCheck } from "../../src/checkout/check.ts";
import { Recorder } from "../../src/checkout/snapshots/recorder.ts";
import { Snapshots } from "../../src/checkout/snapshots/store.ts";
import { planOf } from "../plan.ts";
import { median, medianTime, report, time } from "../report.ts";

const STEPS = 15;

async function scriptedSteps() {
	const starts: number[] = [];
	const model = await startModel(() => {
		const step = Math.ceil(model.requests.length / 2);
		if (model.requests.length % 2 === 0) return `[DONE:${step}]`;
		starts.push(performance.now());
		return write(`made/${step}.txt`, "made\n");
	});
	return { model, perStep: () => median(starts.slice(1).map((start, index) => start - starts[index])) };
}

export default async function loop(): Promise<void> {
	for (const size of [10_000, 100_000]) {
		const project = createProject(
			Object.fromEntries(
				Array.from({ length: size }, (_, n) => [`src/${n % 400}/file-${n}.js`, `export const n = ${n};\n`]),
			),
		);
		const check = await medianTime(9, () =>
			runCheck("test -f x", { cwd: project.root, shell: { program: "bash" }, timeoutSeconds: 9 }),
		);
		const recorder = Recorder.of(await Snapshots.open(await project.workspace(), scratchFolder()));
		report(`a run's first snapshot, ${size} files`, await time(() => recorder.take()), "ms");

		const alone = await scriptedSteps();
		const bare = await startPi(project, alone.model, { extensions: [] });
		for (let step = 0; step < STEPS; step++) await bare.prompt("next");

		for (const [name, command] of [
			["in one session", "/plan:review"],
			["a session a step", "/plan:run checks"],
		]) {
			project.git("clean", "-fdq");
			// Git rereads files that are as new as its index, which a repo in use has few of.
			project.git("status");
			project.write({ [`docs/plan/${name.replaceAll(" ", "-")}/README.md`]: planOf(STEPS) });
			const ours = await scriptedSteps();
			const pi = await startPi(project, ours.model);
			pi.type(command);
			await pi.choose(/Review/, /^Execute/);
			await pi.notice(/Plan complete/);
			const overhead = ours.perStep() - alone.perStep() - check;
			report(`overhead a step, ${name}, ${size} files`, overhead, "ms", size === 10_000 ? "150" : "");
			if (command === "/plan:review")
				report(`/plan:undo, ${size} files`, await time(() => pi.command("/plan:undo")), "ms");
			await pi.stop();
		}
	}
}
