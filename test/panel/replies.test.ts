import { once } from "node:events";
import { createServer } from "node:http";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { endpointTransport } from "../../src/models/endpoint.ts";
import { Unusable } from "../../src/panel/conversation.ts";
import { renderDraft } from "../../src/panel/draft.ts";
import { readScore } from "../../src/panel/judge.ts";
import { applyRepair, applySynthesis, readDraft } from "../../src/panel/patch.ts";
import { tally } from "../../src/panel/tally.ts";
import { readVote, storedVote } from "../../src/panel/verdict.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { DRAFT } from "./panel-model.ts";

const parsed = (draft) => parsePlan(renderDraft(draft));
const titles = (draft) => parsed(draft).steps.map(({ title }) => title);
const A = readDraft(DRAFT, "x");
const B = readDraft("Plan:\n1. Log refusals\n2. Tell support", "x");
const WHOLE = JSON.stringify({
	goal: "Limit",
	steps: [
		{
			id: "s1",
			intent: "Count tries",
			targetFiles: ["src/a.js"],
			rationale: "r",
			acceptanceCriteria: ["429"],
			risk: "low",
		},
	],
	risks: ["NAT"],
	verification: ["npm test"],
});

describe("a draft", () => {
	it.each([
		["Markdown", DRAFT],
		["fenced Markdown", `Here it is:\n\`\`\`markdown\n${DRAFT}\`\`\``],
		["CRLF", DRAFT.replaceAll("\n", "\r\n")],
		["headings", DRAFT.replace(/^(\d)\. /gm, "### Step $1: ").replace(/^ {3}/gm, "")],
		["ticked boxes", DRAFT.replace(/^(\d\.) /gm, "$1 [x] ")],
		["quoted JSON", DRAFT.replace("Count", 'The config is `{"goal": 1, "steps": [2]}`. Count')],
	])("keeps everything when written as %s", (_form, reply) => {
		const plan = parsed(readDraft(reply, "x"));
		expect(plan).toMatchObject({ title: "Limit logins", verification: { checks: ["test -f src/limiter.js"] } });
		expect(plan.steps).toMatchObject([
			{ title: "Add a limiter", state: "open", files: [{ path: "src/limiter.js", isNew: true }] },
			{ title: "Use it", checks: ["grep -q limiter src/login.js"] },
		]);
		expect(plan.text).toMatch(/attempts per address[\s\S]*Offices share/);
	});

	it.each([WHOLE, `Sure!\n\`\`\`json\n${WHOLE.replace("]}", "],}")}\n\`\`\``])(
		"may be whole JSON at every stage",
		(reply) => {
			for (const draft of [readDraft(reply, "x"), applySynthesis([A, B], reply), applyRepair(A, reply)]) {
				expect(parsed(draft).steps).toMatchObject([
					{ title: "Count tries", files: [{ path: "src/a.js" }], checks: [] },
				]);
				expect(parsed(draft).verification.checks).toEqual(["npm test"]);
			}
		},
	);
});

describe("a synthesis", () => {
	it("picks, orders and amends steps, and asks where planners disagree", () => {
		const steps = ["b1", { id: "A1", check: "echo `date`" }, { title: "New" }, "B1"];
		const questions = [{ question: "Per account?", options: ["Yes", "No"], recommended: "B" }];
		const plan = parsed(applySynthesis([A, B], JSON.stringify({ base: "A", steps, questions })));
		expect(plan.steps).toMatchObject([
			{ title: "Log refusals" },
			{ checks: ["echo `date`"], files: [{ isNew: true }] },
			{ title: "New" },
		]);
		expect(plan.questions).toMatchObject([
			{ text: "Per account?", resolved: false, options: [{}, { recommended: true }] },
		]);
	});

	it("may be a bare list of ids, but not of unknown ones", () => {
		expect(titles(applySynthesis([A, B], "1. B2\n2. A1"))).toEqual(["Tell support", "Add a limiter"]);
		expect(() => applySynthesis([A, B], '{"steps": ["A9"]}')).toThrow('no step "A9"');
	});
});

describe("a repair", () => {
	it("is not a list of reasons, and loses no check to a list of titles", () => {
		const chat = "I fixed the plan:\n1. Added 429 handling\n2. Clarified naming";
		expect(() => applyRepair(A, chat)).toThrow(Unusable);
		expect(() => applyRepair(A, `# Repaired plan\n\n${chat}`)).toThrow(Unusable);
		expect(() => applyRepair(A, "Only this:\n\n2. Use it\n   - Check: `true`")).toThrow(Unusable);
		expect(() => applySynthesis([A, B], chat)).toThrow(Unusable);
		expect(parsed(applyRepair(A, "1. Add a limiter\n2. Use it\n   - with care\n3. Log it"))).toMatchObject({
			steps: [{ checks: ["test -f src/limiter.js"] }, { files: [{ path: "src/login.js" }] }, { title: "Log it" }],
			verification: { checks: ["test -f src/limiter.js"] },
		});
	});

	it("writes its commands as plain checks, and its sentences as none", () => {
		const base = readDraft(DRAFT.replace("## Risks", "### Manual\n\n- `npm start`\n\n## Risks"), "x");
		const amend = [
			{ id: "P1", check: "`npm test` passes" },
			{ id: "P2", check: "cd src\nmake" },
		];
		const verification = ["npm run lint", "`mytool verify`", "Log in six times", "Never run `npm run db:reset`"];
		expect(parsed(applyRepair(base, JSON.stringify({ amend, verification })))).toMatchObject({
			steps: [{ checks: ["npm test"] }, { checks: ["cd src\nmake"] }],
			unclearChecks: [],
			verification: {
				checks: ["npm run lint", "mytool verify", "test -f src/limiter.js"],
				suggested: ["npm run db:reset", "npm start"],
			},
		});
	});

	it("changes only what it names", () => {
		expect(titles(applyRepair(A, '{"add": [{"after": "", "title": "First"}, "Last"], "remove": ["P1"]}'))).toEqual([
			"First",
			"Use it",
			"Last",
		]);
		expect(titles(applyRepair(A, '{"steps": [{"id": "P2", "title": "Wire it"}]}'))).toEqual([
			"Add a limiter",
			"Wire it",
		]);
	});

	it("gives a plan with steps, or is refused, whatever the JSON", async () => {
		const value = fc.oneof(
			fc.jsonValue(),
			fc.array(
				fc.oneof(
					fc.constantFrom("P1", "A2"),
					fc.record({ id: fc.constant("P2"), title: fc.string(), files: fc.jsonValue() }),
				),
			),
		);
		const reply = fc.dictionary(
			fc.constantFrom("steps", "amend", "add", "remove", "risks", "questions", "base"),
			value,
		);
		const property = fc.property(reply, (json) => {
			for (const apply of [(text) => applyRepair(A, text), (text) => applySynthesis([A], text)]) {
				try {
					expect(titles(apply(JSON.stringify(json))).length).toBeGreaterThan(0);
				} catch (error) {
					if (!(error instanceof Unusable)) throw error;
				}
			}
		});
		await fc.assert(property, { seed: 7, numRuns: 300 });
	});
});

describe("a verdict", () => {
	it.each([
		['{"verdict": "SOUND", "issues": []}', true, false],
		['```json\n{"verdict": "needs_revision", "issues": ["a critical, blocking leak"]}\n```', false, false],
		['{"verdict": "NEEDS_REVISION", "issues": [{"text": "leak", "blocking": true}]}', false, true],
		['{"verdict": "sound", "objections": [{"text": "leak", "severity": "critical"}]}', true, true],
		['{"verdict": "SOUND", "issues": [{"text": "x", "severity": "highly unlikely"}]}', true, false],
		["VERDICT: SOUND\n- nothing critical", true, false],
		["**Verdict:** NEEDS_REVISION\n- Blocking: logs the password", false, false],
		["No issues with step 1. Step 2 drops the table.\r\n__NEEDS_REVISION__", false, false],
		["It rejects bad tokens and fails closed.\n\n**SOUND**", true, false],
	])("reads %j", (reply, sound, blocking) => {
		expect(readVote("security", reply)).toMatchObject({ sound, blocking });
	});

	it("keeps the reasons that stand beside a verdict line", () => {
		expect(readVote("security", "NEEDS_REVISION\n- One\n- Two").issues).toEqual(["One", "Two"]);
		expect(readVote("security", "It drops the table.\nNEEDS_REVISION").issues).toEqual(["It drops the table."]);
	});

	it.each([
		"The plan is far from SOUND",
		"It is sound. It rejects bad tokens and fails closed.",
		"VERDICT: SOUND, but name it better",
		"SOUND?",
		"SOUND\nOn second thought:\nNEEDS_REVISION",
		"LGTM",
		"",
		'{"verdict": "not SOUND"}',
		'{"refuted": false}',
	])("is no vote in %j, which a stored run may still hold", (reply) => {
		expect(() => readVote("security", reply)).toThrow(Unusable);
		expect(storedVote("security", reply)).toBeUndefined();
	});

	it("is against on a tie, a majority or a security veto, and not on a minority", () => {
		const vote = (sound, lens = "correctness", blocking = false) => ({ lens, sound, blocking, issues: [] });
		const verdict = (...votes) => tally(votes, [], 0).verdict;
		expect(verdict(vote(true), vote(false))).toBe("unsound");
		expect(verdict(vote(true), vote(true), vote(false, "security", true))).toBe("unsound");
		expect(verdict(vote(true), vote(true), vote(false, "feasibility", true))).toBe("sound");
		expect(verdict()).toBe("unverified");
	});
});

describe("a score", () => {
	it("is the mean of the three dimensions", () => {
		const dimensions = { specificity: 1, completeness: 0.5, correctness: 0 };
		const reply = `Here:\n${JSON.stringify({ overall: 0.9, dimensions, rationale: "Thin." })}`;
		expect(readScore(reply)).toEqual({ score: 0.5, dimensions, rationale: "Thin." });
	});

	it.each([
		"specificity: 1, completeness: 1, correctness: 1 (out of 10)",
		"Overall: 85",
		'{"dimensions": {"specificity": 8, "completeness": 1, "correctness": 9}}',
		'{"dimensions": {"specificity": 0.5, "completeness": 0.5}}',
		'{"dimensions": {"specificity": "1/10", "completeness": null, "correctness": -1}}',
	])("is not read from %s", (reply) => {
		expect(() => readScore(reply)).toThrow(Unusable);
	});
});

it("takes plain JSON in answer to a streaming request", async () => {
	const message = { content: null, tool_calls: [{ function: { name: "read", arguments: '{"path":"a"}' } }] };
	const server = createServer((_request, response) => response.end(JSON.stringify({ choices: [{ message }] })));
	await once(server.listen(0, "127.0.0.1"), "listening");
	onCleanUp(() => server.close().closeAllConnections());
	const model = endpointTransport({ baseUrl: `http://127.0.0.1:${server.address().port}/v1/` })();
	const reply = await model.send({ messages: [] }, { signal: new AbortController().signal, onData() {} });
	expect(reply.content).toMatchObject([{ type: "toolCall", name: "read", arguments: { path: "a" } }]);
});
