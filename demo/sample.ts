// The demo's project, and what the scripted model does in it. The replies are fixed: nothing here is a real model.
import { bash, call, type ModelRequest, type Reply, write } from "../harness/model.ts";
import { stepIn } from "../harness/steps.ts";

export const REQUEST = "Rate-limit the login route";
const FILE = "docs/plan/rate-limit-login/README.md";

const login = (imports = "", guard = "") => `${imports}const PASSWORDS = new Map([["demo", "secret"]]);

export function login({ user, password }) {
${guard}	return { status: PASSWORDS.get(user) === password ? 200 : 401 };
}
`;

const reset = (imports = "", guard = "") => `${imports}export function reset({ user }) {
${guard}	return { status: 202, mailTo: user };
}
`;

const testFile = (name: string, body: string) => `import assert from "node:assert";
import test from "node:test";
import { ${name} } from "../src/${name}.js";

test("${name}", () => {
${body}
});
`;

const limiter = (comparison: string) => `const attempts = new Map();

export function limiter(key, now = Date.now()) {
	const recent = (attempts.get(key) ?? []).filter((time) => now - time < 60_000);
	attempts.set(key, [...recent, now]);
	return recent.length ${comparison} 5;
}
`;

export const FILES = {
	"package.json": '{ "name": "sample", "type": "module" }\n',
	"README.md": "# Sample\n\nA throwaway project for the Groundwork demo.\n",
	"src/login.js": login(),
	"src/reset.js": reset(),
	"test/login.test.js": testFile("login", '\tassert.equal(login({ user: "demo", password: "secret" }).status, 200);'),
};

export const PLAN = `# Plan: Rate-limit login

\`login\` checks passwords with no limit on attempts. Allow five a minute and answer 429 beyond that.

## Discussion Queue

- [ ] Q1 scope: Limit per address or per account?
  - Why: offices share one address
  - Options:
    - A: Per address
    - B: Per account
  - Recommended: B

## Plan:

1. [ ] Add a sliding-window limiter
   - After: none
   - Files: \`src/limiter.js\` (new), \`test/limiter.test.js\` (new)
   - Check: \`node --test test/limiter.test.js\`
2. [ ] Use it in the login route
   - After: 1
   - Files: \`src/login.js\`, \`test/login.test.js\`
   - Check: \`node --test test/login.test.js && grep -q 429 src/login.js\`
3. [ ] Use it in the password reset
   - After: 1
   - Files: \`src/reset.js\`, \`test/reset.test.js\` (new)
   - Check: \`node --test test/reset.test.js\`
4. [ ] Describe the limit
   - After: none
   - Files: \`README.md\`
   - Check: \`grep -q 429 README.md\`

## Verification

- \`node --test\`
`;

const limiterTest =
	"\tconst allowed = [1, 2, 3, 4, 5, 6].filter((time) => limiter('a', time));\n\tassert.equal(allowed.length, 5);";
const refusalTest = (name: string) =>
	`\tconst statuses = [1, 2, 3, 4, 5, 6].map(() => ${name}({ user: "demo" }).status);\n\tassert.equal(statuses.at(-1), 429);`;
const LIMITED = ['import { limiter } from "./limiter.js";\n\n', "\tif (!limiter(user)) return { status: 429 };\n"];

const PLANNING: Reply[] = [
	bash("git log --oneline && cat src/login.js", "I will look at the code first."),
	bash("touch src/limiter.js", "This shows the guard: nothing can change while planning."),
	write(FILE, PLAN),
	"The plan has four steps, each with a check, and one question for you. In review, b runs them side by side.",
	"Noted. My script limits per account whatever you chose, so the plan stays as it is.",
];

const STEPS: Reply[][] = [
	[
		write("src/limiter.js", limiter("<=")),
		write("test/limiter.test.js", testFile("limiter", limiterTest)),
		"I claim this step too early, to show that a claim is checked. [DONE:1]",
		call(
			"edit",
			{ path: "src/limiter.js", edits: [{ oldText: "<= 5", newText: "< 5" }] },
			"The check found an off-by-one.",
		),
		"The limiter allows five attempts a minute. [DONE:1]",
	],
	[
		write("src/login.js", login(...LIMITED)),
		write("test/login.test.js", testFile("login", refusalTest("login"))),
		"Login answers 429 on the sixth attempt. [DONE:2]",
	],
	[
		write("src/reset.js", reset(...LIMITED)),
		write("test/reset.test.js", testFile("reset", refusalTest("reset"))),
		"The reset answers 429 on the sixth request. [DONE:3]",
	],
	[
		call("read", { path: "README.md" }),
		write("README.md", `${FILES["README.md"]}\nLogins and resets answer 429 after five attempts a minute.\n`),
		"The README describes the limit. [DONE:4]",
	],
];

/** Unattended agents are slower than the one in the session, so that there is time to watch them. */
const IN_BACKGROUND = 5;

/** Plays the next line of whichever part the session is in. */
export function createScript(delayMs: number): (request: ModelRequest) => Reply {
	const [planning, steps] = [[...PLANNING], STEPS.map((replies) => [...replies])];
	return (request) => {
		const { text } = request;
		const isPlanning =
			text.lastIndexOf("[PLAN MODE]") > Math.max(text.lastIndexOf("[EXECUTING"), text.lastIndexOf("[NORMAL"));
		const step = steps[stepIn(request) - 1] ?? steps.find(({ length }) => length);
		const idle = "My script has nothing more for this. /plan:review opens the plan; /quit ends the demo.";
		const next = (isPlanning ? planning : step)?.shift() ?? idle;

		const reply = typeof next === "string" ? { text: next } : next;
		const pace = text.includes("worktree of your own") ? IN_BACKGROUND : 1;
		return { ...reply, text: reply.text && `(scripted) ${reply.text}`, delayMs: delayMs * pace };
	};
}
