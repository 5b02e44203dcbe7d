// What Groundwork costs a session that never uses it.
import { PACKAGE, runNode } from "../../harness/cli.ts";
import { startModel, tokens } from "../../harness/model.ts";
import { piArgs, startPi, useModel } from "../../harness/pi.ts";
import { createProject } from "../../harness/project.ts";
import { median, report, time } from "../report.ts";

const RUNS = 21;

export default async function startup(): Promise<void> {
	const project = createProject({
		"AGENTS.md": "# Rules\n",
		"docs/README.md": "# Docs\n",
		"docs/spec/README.md": "# Spec\n",
	});
	const model = await startModel(() => "Hello.");
	useModel(project, model);
	const ways = {
		"until it answers over RPC": async (extensions: string[]) => {
			const started = performance.now();
			const pi = await startPi(project, undefined, { extensions });
			const ms = performance.now() - started;
			await pi.stop();
			return ms;
		},
		"one prompt in print mode": (extensions: string[]) =>
			time(() => runNode(project, piArgs({ extensions, args: ["-p", "hi"] }))),
	};
	for (const [name, run] of Object.entries(ways)) {
		// The first load fills Pi's cache of compiled extensions. The two sides then take turns, so that drift hits both.
		await run([PACKAGE]);
		const [bare, ours]: number[][] = [[], []];
		for (let turn = 0; turn < RUNS; turn++) {
			bare.push(await run([]));
			ours.push(await run([PACKAGE]));
		}
		report(`bare Pi, ${name}`, median(bare), "ms");
		report("  with Groundwork", median(ours) / median(bare), "x", "1.10");
	}
	const [bare, ours] = model.requests.slice(-2).map(({ body }) => tokens(JSON.stringify([body.tools, body.messages])));
	report("added to a request, in a project with a docs map (4 characters a token)", ours - bare, "tokens", "300");
}
