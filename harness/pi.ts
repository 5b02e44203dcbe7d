// Drives the real `pi` program over RPC. Pi's own RpcClient cannot answer an extension's dialogs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { onCleanUp } from "./cleanup.ts";
import { PACKAGE } from "./cli.ts";
import type { ScriptedModel } from "./model.ts";
import { type Project, writeFiles } from "./project.ts";
import { until } from "./wait.ts";

export const PI_PACKAGE = path.join(PACKAGE, "node_modules", "@earendil-works", "pi-coding-agent");
export const PI = path.join(PI_PACKAGE, "dist", "bundle", "cli.js");

/** Of a real provider, Pi's own default model is used, with all that Pi knows of it. Only its address is the scripted model's. */
export type Provider = "scripted" | "anthropic" | "openai";

/** Makes the scripted model the project user's Pi model, `scripted/scripted-model`. `scripted/other` is there too. */
export function useModel(
	project: Project,
	model: ScriptedModel,
	piSettings: object = {},
	provider: Provider = "scripted",
): void {
	const cost = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 0 };
	const models = [
		{ id: "scripted-model", contextWindow: 128_000, cost },
		{ id: "other", contextWindow: 128_000, cost, reasoning: true },
	];
	const addresses = {
		scripted: { baseUrl: model.url, api: "openai-completions", models },
		anthropic: { baseUrl: new URL(model.url).origin },
		openai: { baseUrl: model.url },
	};
	const choice = provider === "scripted" ? { defaultProvider: provider, defaultModel: "scripted-model" } : {};
	writeFiles(project.agent, {
		"models.json": JSON.stringify({ providers: { [provider]: { ...addresses[provider], apiKey: "scripted-key" } } }),
		"settings.json": JSON.stringify({ ...choice, ...piSettings }),
	});
}

export interface PiOptions {
	args?: string[];
	env?: Record<string, string>;
	cwd?: string;
	/** What to load with `-e`. Default: this package. */
	extensions?: string[];
	piSettings?: object;
	provider?: Provider;
}

export const piArgs = ({ extensions = [PACKAGE], args = [] }: PiOptions): string[] => [
	PI,
	...extensions.flatMap((extension) => ["-e", extension]),
	...args,
];

// biome-ignore lint/suspicious/noExplicitAny: RPC records of every shape, read by untyped tests
type Rpc = Record<string, any>;
const DIALOGS = new Set(["select", "confirm", "input", "editor"]);

/** Pass no model to leave the project's Pi configuration as it is. */
export async function startPi(project: Project, model?: ScriptedModel, options: PiOptions = {}) {
	if (model) useModel(project, model, options.piSettings, options.provider);
	const child = spawn(process.execPath, [...piArgs(options), "--mode", "rpc"], {
		cwd: options.cwd ?? project.root,
		env: { ...project.env, ...options.env },
	});
	const exited = once(child, "exit");
	const events: Rpc[] = [];
	const dialogs: Rpc[] = [];
	const notices: string[] = [];
	const statuses = new Map<string, string>();
	const widgets = new Map<string, string[]>();
	let stderr = "";
	let partial = "";
	let ids = 0;
	let settlesSeen = 0;

	child.stdin.on("error", () => {});
	child.stderr.on("data", (data) => {
		stderr += data;
	});
	child.stdout.setEncoding("utf8").on("data", (data) => {
		const lines = (partial + data).split("\n");
		partial = lines.pop() ?? "";
		for (const event of lines.map((line) => JSON.parse(line))) {
			events.push(event);
			if (DIALOGS.has(event.method)) dialogs.push(event);
			if (event.method === "notify") notices.push(event.message);
			if (event.method === "setStatus") statuses.set(event.statusKey, event.statusText ?? "");
			if (event.method === "setWidget") widgets.set(event.widgetKey, event.widgetLines ?? []);
		}
	});

	const emit = (record: Rpc) => child.stdin.write(`${JSON.stringify(record)}\n`);
	const errors = () => events.filter((event) => event.type === "extension_error");
	const settles = () => events.filter((event) => event.type === "agent_settled").length;
	const wait = <T>(probe: () => T, what: string) =>
		until(probe, () => `${what}\n${JSON.stringify({ dialogs, notices, errors: errors(), stderr }, null, 1)}`);

	const pi = {
		pid: child.pid as number,
		events,
		/** Dialogs that nothing has taken with `dialog()` yet. */
		dialogs,
		notices,
		errors,
		status: () => stripVTControlCharacters([...statuses.values()].filter(Boolean).join(" ")),
		widget: () => stripVTControlCharacters([...widgets.values()].flat().join("\n")),
		/** Sends an RPC command and gives its response's data. */
		async send(command: Rpc): Promise<Rpc> {
			const id = `request-${++ids}`;
			const from = events.length;
			emit({ id, ...command });
			const response = await wait(() => events.slice(from).find((event) => event.id === id), command.type);
			if (!response.success) throw new Error(`${command.type} failed: ${response.error}`);
			return response.data;
		},
		/** Types a message or a command, waiting for nothing. */
		type(message: string): void {
			settlesSeen = settles();
			emit({ type: "prompt", message, streamingBehavior: "followUp" });
		},
		/** Runs a command that opens no dialog, to the end of its handler. */
		command: (message: string) => pi.send({ type: "prompt", message }),
		/** Waits for the agent to settle once more since the last `type`, dialog answer or `settled`. */
		async settled(): Promise<void> {
			await wait(() => settles() > settlesSeen, "the agent to settle");
			settlesSeen = settles();
		},
		/** Types a message and waits for the agent to take it up and settle. An earlier run may still be settling. */
		async prompt(message: string): Promise<void> {
			const from = events.length;
			pi.type(message);
			const isTakenUp = (event: Rpc, index: number) => index >= from && event.message?.role === "user";
			const at = (await wait(() => events.findIndex(isTakenUp) + 1, "the agent to take up the message")) as number;
			await wait(() => events.slice(at).some(({ type }) => type === "agent_settled"), "the agent to settle");
			settlesSeen = settles();
		},
		notice: (pattern: RegExp) => wait(() => notices.find((notice) => pattern.test(notice)), `a notice ${pattern}`),
		/** Takes the next dialog whose title matches. */
		async dialog(title = /./) {
			const request = await wait(() => dialogs.find((dialog) => title.test(dialog.title)), `a dialog ${title}`);
			dialogs.splice(dialogs.indexOf(request), 1);
			const respond = (fields: Rpc) => {
				settlesSeen = settles();
				emit({ type: "extension_ui_response", id: request.id, ...fields });
			};
			return {
				title: request.title as string,
				message: request.message as string | undefined,
				options: request.options as string[],
				prefill: request.prefill as string | undefined,
				choose(pattern: RegExp) {
					const value = request.options.find((option: string) => pattern.test(option));
					if (!value) throw new Error(`No option ${pattern} in ${JSON.stringify(request.options)}`);
					respond({ value });
				},
				answer: (value: string) => respond({ value }),
				confirm: (confirmed: boolean) => respond({ confirmed }),
				cancel: () => respond({ cancelled: true }),
			};
		},
		/** Waits for a dialog and picks an option. */
		choose: async (title: RegExp, option: RegExp) => (await pi.dialog(title)).choose(option),
		async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
			child.kill(signal);
			const overdue = setTimeout(() => child.kill("SIGKILL"), 5000);
			await exited;
			clearTimeout(overdue);
		},
	};
	onCleanUp(() => pi.stop());
	await pi.send({ type: "get_state" });
	return pi;
}
