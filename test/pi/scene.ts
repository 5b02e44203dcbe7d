// A small project with a two-step plan, and real Pi in it.
import { expect } from "vitest";
import { type Script, startModel, write } from "../../harness/model.ts";
import { type PiOptions, startPi } from "../../harness/pi.ts";
import { createProject, type ProjectOptions } from "../../harness/project.ts";

export const FILE = "docs/plan/greet/README.md";
export const ARCHIVED = "docs/archive/plan/greet/README.md";

export const PLAN = `# Plan: Greet

Say hello and goodbye.

## Plan:

1. [ ] Write the greeting
   - Files: \`hello.txt\` (new)
   - Check: \`grep -q hello hello.txt\`
2. [ ] Write the farewell
   - Files: \`bye.txt\` (new)
   - Check: \`grep -q bye bye.txt\`
`;

export const STEP_1 = [write("hello.txt", "hello\n"), "Wrote the greeting. [DONE:1]"];
export const STEP_2 = [write("bye.txt", "bye\n"), "Wrote the farewell. [DONE:2]"];

interface Options extends PiOptions, ProjectOptions {
	files?: Record<string, string>;
}

export async function scene(script: Script = [], options: Options = {}) {
	const project = createProject({ "app.js": "export const app = 1;\n", ...options.files }, options);
	const model = await startModel(script);
	const pi = await startPi(project, model, options);
	const marks = (file = project.has(FILE) ? FILE : ARCHIVED) =>
		[...project.read(file).matchAll(/^\d+\. \[(.)\]/gm)].map((match) => match[1]).join("");
	return { project, model, pi, marks };
}

export const planning = (script?: Script, options: Options = {}) => scene(script, { args: ["--plan"], ...options });

/** The plan is on disk and loaded. */
export async function loaded(script?: Script, { plan = PLAN, ...options }: Options & { plan?: string } = {}) {
	const all = await scene(script, { ...options, files: { [FILE]: plan, ...options.files } });
	await all.pi.command(`/plan ${FILE}`);
	return all;
}

/** The plan is approved, and the agent has started on it. */
export async function executing(script: Script, options?: Options & { plan?: string }, command = "/plan:review") {
	const all = await loaded(script, options);
	all.pi.type(command);
	await all.pi.choose(/Review/, /^Execute/);
	return all;
}

/** A reply that comes only when the test lets it. */
export function held(reply) {
	const { promise, resolve } = Promise.withResolvers();
	return Object.assign(() => promise, { release: () => resolve(reply) });
}

/** Each request starts with the whole of the one before, so a provider finds all of that in its cache. */
export function expectOnlyAppends({ requests }) {
	for (const [index, { blocks }] of requests.slice(1).entries()) {
		const previous = requests[index].blocks;
		expect(blocks.slice(0, previous.length), `request ${index + 2} of ${requests.length}`).toEqual(previous);
	}
}
