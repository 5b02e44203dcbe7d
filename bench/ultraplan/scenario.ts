// One task, one repo and one plan, and a simulated model that gives them to either tool in the format it asks for.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onCleanUp } from "../../harness/cleanup.ts";
import { type FullReply, type ModelRequest, startModel, tokens } from "../../harness/model.ts";

export const PROMPT = "Add rate limiting to the login route, five attempts a minute for each address";
const FIRST_TOKEN_MS = 400;
const MS_PER_TOKEN = 5;
const PLAN_TOKENS = 800;
const VERDICT_TOKENS = 150;

/** What each planner wants to have read. The request names none of them. */
export const NEAR = ["src/routes/login.ts", "src/auth/session.ts", "src/config.ts", "test/login.test.ts"];
/** Here two of the four share no word with the request and no import with the rest. */
export const FAR = [...NEAR.slice(0, 2), "src/orders/module3.ts", "src/billing/module4.ts"];

const padded = (text: string, size: number): string =>
	text + " This keeps the change small and easy to undo.".repeat(size).slice(0, Math.max(size * 4 - text.length, 0));

/** A module of about 1,100 tokens. */
function source(name: string, ...imports: string[]): string {
	const body = (n: number) =>
		`export function ${name}${n}(input: string): number {\n\treturn input.length * ${n};\n}\n`;
	const head = imports.map((from, index) => `import * as m${index} from "${from}";\n`).join("");
	return `// The ${name} module.\n${head}${Array.from({ length: 56 }, (_, n) => body(n)).join("\n")}`;
}

export function repoFiles(size: number): Record<string, string> {
	const areas = ["billing", "catalog", "search", "orders"];
	const filler = Array.from({ length: size }, (_, n) => [`src/${areas[n % 4]}/module${n}.ts`, source(`part${n}x`)]);
	return {
		...Object.fromEntries(filler),
		"package.json": '{"name": "shop", "scripts": {"test": "vitest run"}}\n',
		"src/routes/login.ts": source("login", "../auth/session.ts", "../config.ts"),
		"src/routes/cart.ts": source("cart", "../config.ts"),
		"src/auth/session.ts": source("session"),
		"src/config.ts": source("setting"),
		"test/login.test.ts": source("expectLogin", "../src/routes/login.ts"),
	};
}

const LENSES = ["pragmatist", "adversary", "scale"];
const STEPS = ["Add the limits", "Count attempts", "Refuse the sixth", "Send Retry-After", "Expire counts", "Test it"];
const RISK = "Offices share one address.";
const AMENDMENT = "Take the address from the trusted proxy header only, since a client can forge any other.";

/** Each lens words every step in its own way, so no draft repeats another. */
const step = (index: number, lens: string) => ({
	title: `${STEPS[index]} (${lens})`,
	file: NEAR[index % 4],
	why: padded(`As the ${lens} sees it.`, 84),
	check: `npm test -- case${index}`,
});
const FINAL = STEPS.map((_title, index) => step(index, LENSES[index % 3]));

function draft(lens: string): string {
	const steps = STEPS.map((_title, index) => step(index, lens)).map(
		({ title, file, why, check }, n) =>
			`${n + 1}. ${title}\n   - Files: \`${file}\`\n   - ${why}\n   - Check: \`${check}\``,
	);
	const rest = `\n\n## Steps\n\n${steps.join("\n")}\n\n## Verification\n\n- \`npm test\`\n\n## Risks\n\n- ${RISK}\n`;
	return padded(`# Plan: Limit logins\n\nThe ${lens} plan.`, PLAN_TOKENS - tokens(rest)) + rest;
}

function wholePlan(repaired: boolean): string {
	const steps = FINAL.map(({ title, file, why, check }, index) => ({
		...{ id: `s${index + 1}`, intent: title, targetFiles: [file], acceptanceCriteria: [check], risk: "low" },
		rationale: repaired && index === 1 ? `${why} ${AMENDMENT}` : why,
	}));
	return JSON.stringify({ goal: "Limit logins", steps, risks: [RISK], verification: ["npm test"] });
}

function verdict(sound: boolean, asJson: boolean): string {
	const word = sound ? "SOUND" : "NEEDS_REVISION";
	const write = (text: string) =>
		asJson ? JSON.stringify({ verdict: word, issues: [{ text, blocking: false }] }) : `VERDICT: ${word}\n- ${text}`;
	return write(padded(sound ? "It holds." : "The address can be forged.", VERDICT_TOKENS - tokens(write(""))));
}

export interface Scenario {
	needed: string[];
	repair?: boolean;
	/** Say that cached input is cheaper, so that one planner goes first. */
	cachePriced?: boolean;
	/** Answer at once, which leaves only the tool's own time. */
	instant?: boolean;
}

function answer({ text, tools, body }: ModelRequest, { needed, repair }: Scenario): FullReply {
	const sound = !repair || text.includes(AMENDMENT);
	if (text.includes('"amend"')) return { text: JSON.stringify({ amend: [{ id: "P2", note: AMENDMENT }] }) };
	if (text.includes("Reviewer issues")) return { text: wholePlan(true) };
	if (text.includes("NEEDS_REVISION")) return { text: verdict(sound, text.includes('"verdict"')) };
	if (text.includes('"base"'))
		return { text: JSON.stringify({ base: "A", steps: FINAL.map((_step, index) => "ABC"[index % 3] + (index + 1)) }) };
	if (text.includes("acceptanceCriteria")) return { text: wholePlan(false) };
	// A planner reads, one a turn, each file that it needs and has not been shown whole.
	const files = repoFiles(5);
	const path = needed.find((file) => !text.includes(files[file].trimEnd()));
	if (path) return { calls: [{ name: tools.find((name) => name.startsWith("read")) ?? "", args: { path } }] };
	const briefs = [/pragmatist|simplest correct/, /adversary|Attack the/, /./];
	const own = JSON.stringify(body.messages.slice(0, 2));
	return { text: draft(LENSES[briefs.findIndex((brief) => brief.test(own))]) };
}

export const FINAL_TITLES = FINAL.map(({ title }) => title);

function sharedLength(a: string, b: string): number {
	let length = 0;
	while (length < a.length && a[length] === b[length]) length++;
	return length;
}

/** The scripted model sends a reply all at once. In front of it, this starts each stream at the first token. */
async function withFirstToken(url: string): Promise<string> {
	const server = createServer(async (request, response) => {
		const body = await readAll(request);
		const reply = fetch(url, { method: "POST", body });
		await sleep(FIRST_TOKEN_MS + 10);
		if (JSON.parse(body).stream) response.write(": first token\n\n");
		response.end(await (await reply).text());
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onCleanUp(() => server.close().closeAllConnections());
	return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

export async function simulate(scenario: Scenario) {
	const sent: { wire: string; at: number }[] = [];
	let lookUps = 0;
	const model = await startModel((request) => {
		sent.push({ wire: JSON.stringify([request.body.tools, request.body.messages]), at: Date.now() });
		const reply = answer(request, scenario);
		lookUps += reply.calls?.length ?? 0;
		const output = tokens(reply.text ?? JSON.stringify(reply.calls));
		return { ...reply, delayMs: scenario.instant ? 0 : FIRST_TOKEN_MS + output * MS_PER_TOKEN };
	});
	/** Input tokens, those of a prefix sent at least `lagMs` before counting a tenth. */
	const billed = (lagMs: number): number =>
		sent.reduce((sum, { wire, at }, index) => {
			const earlier = sent.slice(0, index).filter((other) => at - other.at >= lagMs);
			return sum + (wire.length - 0.9 * Math.max(0, ...earlier.map((other) => sharedLength(wire, other.wire)))) / 4;
		}, 0);
	return {
		url: scenario.instant ? model.url : await withFirstToken(model.url),
		usage: () => ({
			firstRequestAt: sent[0].at,
			lookUps,
			input: billed(Infinity),
			billed: billed(0),
			billedLate: billed(FIRST_TOKEN_MS),
		}),
	};
}
