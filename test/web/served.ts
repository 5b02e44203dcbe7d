// The real server, and ways to call it: over HTTP, as a stream of events, and in the system's Chromium.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { onCleanUp } from "../../harness/cleanup.ts";
import { GROUNDWORK } from "../../harness/cli.ts";
import { findProgram } from "../../harness/programs.ts";
import type { Project } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";

export const LINK = /http:\/\/127\.0\.0\.1:\d+\/\?token=\S+/;

export function client(link: string) {
	const { origin, searchParams } = new URL(link);
	const token = searchParams.get("token") as string;
	const request = (path: string, init: RequestInit = {}) =>
		fetch(origin + path, { ...init, headers: { authorization: `Bearer ${token}`, ...init.headers } });
	const call = async (method: string, path: string, body?: unknown) => {
		const response = await request(path, { method, body: JSON.stringify(body) });
		return { status: response.status, body: await response.json() };
	};
	const get = async (path: string) => (await call("GET", path)).body;
	return {
		...{ link, origin, token, request, call, get },
		post: (path: string, body?: unknown) => call("POST", path, body),
		/** Decides on a plan as it is now. */
		decide: async (plan: string, decision: string, body = {}) =>
			call("POST", `/plans/${plan}/${decision}`, { revision: (await get(`/plans/${plan}`)).revision, ...body }),
		reaches: (id: string, status: string) =>
			until(async () => [await get(`/session/${id}`)].find((run) => run.status === status)),
		/** Collects a stream's events as they come. */
		async events(path: string, headers = {}) {
			const closing = new AbortController();
			const response = await request(path, { headers, signal: closing.signal });
			const events: { event: string; id?: string; data: string }[] = [];
			onCleanUp(() => closing.abort());
			(async () => {
				let rest = "";
				for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
					const frames = (rest + chunk).split("\n\n");
					rest = frames.pop();
					for (const frame of frames)
						events.push(Object.fromEntries(frame.split("\n").map((line) => line.split(/: (.*)/, 2))));
				}
			})().catch(() => {});
			return Object.assign(events, { has: (name: string) => until(() => events.find(({ event }) => event === name)) });
		},
	};
}

/** Starts `groundwork serve` on a free port. */
export async function serve(project: Project, env: Record<string, string> = {}, port = "0") {
	const child = spawn(process.execPath, [GROUNDWORK, "serve", port], {
		cwd: project.root,
		env: { ...project.env, ...env },
	});
	const exited = once(child, "exit");
	const stop = () => child.kill() && exited;
	let output = "";
	for (const stream of [child.stdout, child.stderr])
		stream.on("data", (data) => {
			output += data;
		});
	onCleanUp(stop);
	const link = await until(
		() => LINK.exec(output)?.[0],
		() => `the link in: ${output}`,
	);
	return { ...client(link), stop, output: () => output };
}

export function launchBrowser(): Promise<Browser> {
	const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
	return chromium.launch({ executablePath: findProgram("chromium"), args });
}

/** Opens the link in a new profile. `faults` collects script errors and what the security policy refused. */
export async function openPage(browser: Browser, link: string, options: BrowserContextOptions = {}) {
	const context = await browser.newContext(options);
	onCleanUp(() => context.close());
	const page = await context.newPage();
	const faults: string[] = [];
	page.on("pageerror", (error) => faults.push(error.message));
	page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
	await page.goto(link);
	return Object.assign(page, {
		faults,
		/** The page takes no second decision while one is being sent. */
		press: (name: string | RegExp) =>
			page.locator("body:not([aria-busy])").getByRole("button", { name, exact: true }).click(),
		follow: (name: string | RegExp) => page.getByRole("link", { name }).first().click(),
		shows: (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor(),
	});
}
