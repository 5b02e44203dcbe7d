// A scripted panel, and a project to plan for.
import { commandsIn } from "../../harness/cli.ts";
import { type ModelRequest, type Reply, startModel } from "../../harness/model.ts";
import { createProject, type ProjectOptions } from "../../harness/project.ts";

export const KEY = "key-0123456789abcdef";

export const FILES = {
	"src/login.js": 'import { users } from "./users.js";\nexport const login = (name) => users.has(name);\n',
	"src/users.js": "export const users = new Set();\n",
	"src/colours.js": "export const RED = 1;\n",
	".gitignore": "build/\n",
};

export const DRAFT = `# Plan: Limit logins

Count attempts per address.

## Steps

1. Add a limiter
   - Files: \`src/limiter.js\` (new)
   - Check: \`test -f src/limiter.js\`
2. Use it
   - Files: \`src/login.js\`
   - Check: \`grep -q limiter src/login.js\`

## Verification

- \`test -f src/limiter.js\`

## Risks

- Offices share an address.
`;

export const SOUND = '{"verdict": "SOUND", "issues": []}';
export const against = (text: string, blocking = false) =>
	JSON.stringify({ verdict: "NEEDS_REVISION", issues: [{ text, blocking }] });

const STAGES = {
	execute: /worktree of your own/,
	judge: /strict judge/,
	repair: /Repair the plan/,
	verify: /Review this plan/,
	synthesize: /Synthesize these/,
	plan: /Write an implementation plan/,
	chat: /./,
};
type Stage = keyof typeof STAGES;

export const stageOf = ({ text }: ModelRequest) => Object.keys(STAGES).find((name) => STAGES[name].test(text)) as Stage;
export const lensOf = ({ text }: ModelRequest) => /You are the (\w+) (planner|verifier)/.exec(text)?.[1];

/** Does each step of DRAFT with one command. */
export function executor({ fresh, text }: ModelRequest): Reply {
	const step = /Run step (\d)/.exec(text)?.[1];
	const command = step === "1" ? "echo one > src/limiter.js" : "echo '// limiter' >> src/login.js";
	const isToDo = /Run step|was interrupted|The user says:/.test(fresh);
	return isToDo ? { calls: [{ name: "bash", args: { command } }] } : `Did it. [DONE:${step}]`;
}

const USUAL = {
	plan: DRAFT,
	synthesize: '{"base": "A", "steps": ["A1", "A2"]}',
	verify: SOUND,
	repair: '{"amend": [{"id": "P2", "note": "Answer 429"}]}',
	judge: '{"dimensions": {"specificity": 0.9, "completeness": 0.8, "correctness": 0.7}, "rationale": "Good."}',
	execute: executor,
	chat: "ok",
};

/** A stage's function may give undefined for the usual reply. */
export type Overrides = Partial<
	Record<Stage, Reply | ((request: ModelRequest) => Reply | undefined | Promise<Reply | undefined>)>
>;

export async function startPanel(overrides: Overrides = {}) {
	const answer = (script, request) => (typeof script === "function" ? script(request) : script);
	const model = await startModel(
		async (request) => (await answer(overrides[stageOf(request)], request)) ?? answer(USUAL[stageOf(request)], request),
	);
	return Object.assign(model, { at: (stage: Stage) => model.requests.filter((request) => stageOf(request) === stage) });
}

/** A project whose `groundwork` command is pointed at a scripted panel. */
export async function setUp(overrides: Overrides = {}, env: Record<string, string> = {}, options?: ProjectOptions) {
	const model = await startPanel(overrides);
	const project = createProject(FILES, options);
	Object.assign(project.env, { PI_BASE_URL: model.url, PI_API_KEY: KEY }, env);
	const { cli, json } = commandsIn(project);
	return { model, project, cli, json, plan: (prompt = "Rate-limit login") => json("plan", prompt, "--wait") };
}
