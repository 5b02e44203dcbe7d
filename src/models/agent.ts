// A real Pi agent for work that nobody watches. It has the project's context files and skills but no extensions, which
// might wait for a person, and its tools are confined to its checkout. Its conversation is a Pi session file,
// from which a later process goes on.
import { chmodSync, existsSync, mkdirSync } from "node:fs";
import {
	createAgentSession,
	DefaultResourceLoader,
	type ExtensionAPI,
	getShellConfig,
	SessionManager,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { Checkout } from "../checkout/checkout.ts";
import { type Shell, shellOf } from "../checkout/shell.ts";
import type { AgentTurns } from "../run/agent-turns.ts";
import { readReply } from "../run/replies.ts";
import { REPORT_TOOL, type StepReport } from "../run/report-tool.ts";
import { agentFolder } from "../workspace/paths.ts";
import type { AgentModel } from "./agent-model.ts";
import { confine } from "./confine.ts";

export interface Agent {
	/** Its session file. */
	file: string;
	/** Whether it has been sent nothing yet. */
	isNew: boolean;
	/** Runs the agent until it stops. */
	prompt(message: string): Promise<void>;
	dispose(): void;
}

export interface AgentOptions {
	model: AgentModel;
	/** The step whose lane it is in, if any. */
	lane?: string;
	checkout: Checkout;
	/** The step that it is for, if any, and where its turns are reported. */
	step?: string;
	turns: AgentTurns;
	/** `file` is the conversation to go on with. A new one is put in `folder`, and opens in Pi at `project`. */
	conversation: { file?: string; folder: string; project: string };
	signal: AbortSignal;
}

const CUT_OFF = "This call was interrupted. It may have run in full, in part or not at all.";

/** Calls that a killed process left unanswered get an answer, so that none is made again blindly. */
function answerOpenCalls(manager: SessionManager): void {
	const messages = manager.getBranch().flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
	const answered = new Set(messages.flatMap((message) => (message.role === "toolResult" ? message.toolCallId : [])));
	const calls = messages.findLast((message) => message.role === "assistant")?.content ?? [];

	for (const call of calls) {
		if (call.type !== "toolCall" || answered.has(call.id)) continue;
		manager.appendMessage({
			role: "toolResult",
			toolCallId: call.id,
			toolName: call.name,
			content: [{ type: "text", text: CUT_OFF }],
			isError: true,
			timestamp: Date.now(),
		});
	}
}

function openConversation({ checkout, conversation: { file, folder, project } }: AgentOptions): SessionManager {
	mkdirSync(folder, { recursive: true, mode: 0o700 });
	// A worktree is removed in the end, and Pi opens a session only in a folder that exists.
	if (!file || !existsSync(file)) return SessionManager.create(project, folder);
	const manager = SessionManager.open(file, folder, checkout.place.cwd);
	answerOpenCalls(manager);
	return manager;
}

/** Pi goes on after a handler has thrown, so `guarded` keeps the failure and ends the agent. */
function reportTurns(pi: ExtensionAPI, options: AgentOptions, guarded: <T>(work: Promise<T>) => Promise<T>): void {
	const { turns, step, signal } = options;
	pi.on("turn_start", () => guarded(turns.start(step)));
	pi.on("message_end", async ({ message }) => {
		const reply = message.role === "assistant" && readReply(message);
		if (reply) await guarded(turns.hear(reply));
		return undefined;
	});
	pi.on("tool_call", async ({ toolName }) => {
		const refusal = await guarded(turns.beforeTool(toolName, signal));
		return refusal && { block: true, reason: refusal.text, terminate: refusal.terminate };
	});
	pi.on("tool_result", ({ toolName, input, isError }) => void turns.afterTool(toolName, input, isError));
	pi.on("turn_end", async ({ message, entries }) => {
		if (message.role !== "assistant" || !readReply(message)) return undefined;
		const content = await guarded(turns.endReply(signal));
		if (!content) return undefined;
		return {
			entries: [...entries, { type: "custom_message", customType: "groundwork-check", content, display: true }],
		};
	});
	pi.registerTool({
		...REPORT_TOOL,
		async execute(_id, report) {
			const { text, terminate } = await guarded(turns.report(report as StepReport, signal));
			return { content: [{ type: "text", text }], details: undefined, terminate };
		},
	});
}

/** A project's own Pi settings can name commands and packages, and nobody is here to trust them. */
function usersSettings(cwd: string): SettingsManager {
	return SettingsManager.create(cwd, agentFolder(), { projectTrusted: false });
}

export function agentShell(cwd: string): Shell {
	const settings = usersSettings(cwd);
	return shellOf(
		{ shellPath: settings.getShellPath(), shellCommandPrefix: settings.getShellCommandPrefix() },
		getShellConfig,
	);
}

export async function startAgent(options: AgentOptions): Promise<Agent> {
	const { checkout, lane } = options;
	const { model, modelRuntime, serve } = options.model;
	const { cwd } = checkout.place;
	const failure = new AbortController();
	const signal = AbortSignal.any([options.signal, failure.signal]);
	const guarded = <T>(work: Promise<T>): Promise<T> =>
		work.catch((error: unknown) => {
			failure.abort(error);
			throw error;
		});

	const agentDir = agentFolder();
	const settingsManager = usersSettings(cwd);
	const resourceLoader = new DefaultResourceLoader({
		cwd,
		agentDir,
		settingsManager,
		extensionFactories: [(pi) => reportTurns(pi, options, guarded), (pi) => confine(pi, checkout)],
		noExtensions: true,
		noPromptTemplates: true,
		noThemes: true,
	});
	await resourceLoader.reload();
	// It runs inside the sandbox instead, where the paths that it names are there.
	settingsManager.applyOverrides({ shellCommandPrefix: "" });

	const sessionManager = openConversation(options);
	const isNew = !sessionManager.getBranch().some((entry) => entry.type === "message" && entry.message.role === "user");
	const { session } = await createAgentSession({
		cwd,
		settingsManager,
		resourceLoader,
		sessionManager,
		model,
		modelRuntime,
	});
	const abort = (): void => void session.abort();
	signal.addEventListener("abort", abort);

	const file = sessionManager.getSessionFile() ?? "";
	return {
		file,
		isNew,
		async prompt(message) {
			signal.throwIfAborted();
			const client = { lane, signal, onFailure: (error: unknown) => failure.abort(error) };
			await serve(client, () => session.prompt(message, { expandPromptTemplates: false }));
			// Pi makes it readable by all, and only once there is a reply.
			if (existsSync(file)) chmodSync(file, 0o600);
			signal.throwIfAborted();
		},
		dispose() {
			signal.removeEventListener("abort", abort);
			session.dispose();
		},
	};
}
