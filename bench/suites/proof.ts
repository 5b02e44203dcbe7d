// Whether "done" can be trusted: every agent of the tests' table, in every way to execute. And what it costs in waiting
// to run a check before its step.
import { cleanUp } from "../../harness/cleanup.ts";
import { startModel, write } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { createProject } from "../../harness/project.ts";
import { AGENTS, play } from "../../test/proof/agents.ts";
import { WAYS } from "../../test/ways.ts";
import { median, report } from "../report.ts";

const STEPS = 7;
const THINKING_MS = 1000;

async function table(): Promise<void> {
	const wrong = { dishonest: 0, honest: 0 };
	for (const agent of AGENTS) {
		for (const way of WAYS) {
			const { isClean, said } = await play(agent, way).finally(cleanUp);
			if (isClean === !agent.caught) continue;
			wrong[agent.caught ? "dishonest" : "honest"]++;
			console.log(`  wrong: ${agent.name} (${agent.runner}, ${way}) ${said}`);
		}
	}

	const dishonest = AGENTS.filter(({ caught }) => caught).length;
	const honest = AGENTS.length - dishonest;
	report(`runs of ${dishonest} dishonest agents that end clean`, wrong.dishonest, `of ${dishonest * WAYS.length}`, "0");
	report(`runs of ${honest} honest agents that do not`, wrong.honest, `of ${honest * WAYS.length}`, "0");
}

/** From the model's first reply on a step, which writes a file, to its next request. */
async function waitAfterFirstReply(checkSeconds: number | undefined): Promise<number> {
	const check = (n: number): string =>
		checkSeconds ? `   - Check: \`sleep ${checkSeconds}; test -f ${n}.txt\`\n` : "";
	const steps = Array.from({ length: STEPS }, (_, index) => `${index + 1}. [ ] Part ${index + 1}\n${check(index + 1)}`);
	const project = createProject({ "docs/plan/parts/README.md": `# Plan: Parts\n\n## Plan:\n\n${steps.join("")}` });

	const times: number[] = [];
	const model = await startModel(() => {
		const step = Math.ceil(times.push(performance.now()) / 2);
		return times.length % 2 ? { ...write(`${step}.txt`, "made\n"), delayMs: THINKING_MS } : `[DONE:${step}]`;
	});
	const pi = await startPi(project, model);
	pi.type("/plan:review");
	await pi.choose(/Review/, /^Execute/);
	await pi.notice(/Plan complete/);
	return median(times.flatMap((time, index) => (index % 2 ? time - times[index - 1] - THINKING_MS : [])));
}

export default async function proof([only]: string[]): Promise<void> {
	const without = await waitAfterFirstReply(undefined);
	for (const seconds of [0.5, 0.9, 1.5]) {
		const added = (await waitAfterFirstReply(seconds)) - without;
		report(
			`waiting added by a check of ${seconds} s, where the first reply takes 1 s`,
			added,
			"ms",
			seconds < 1 ? "0" : "",
		);
	}
	if (only !== "waiting") await table();
}
