// A real Pi agent in a fresh session, for work that nobody watches. It has the project's context files and skills but
// no extensions, which might wait for a person, and its file tools cannot write outside the worktree.
import {
	type CreateAgentSessionOptions,
	createAgentSession,
	DefaultResourceLoader,
	type ExtensionAPI,
	SessionManager,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { agentFolder, isInside, realPath, resolvePath } from "../workspace/paths.ts";

export interface Agent {
	/** Runs the agent until it stops, and gives all that it said. */
	prompt(message: string): Promise<string>;
	/** The files that it has written with its file tools. */
	written: string[];
	dispose(): void;
}

export interface AgentOptions extends Pick<CreateAgentSessionOptions, "model" | "modelRuntime"> {
	cwd: string;
	/** The top of the worktree. */
	top: string;
	signal: AbortSignal;
}

/** Pi gives each command a process group of its own, which would outlive our kill -9. This ends it with us. */
const WATCHDOG = `( (while kill -0 $$; do kill -0 ${process.pid} || kill -KILL 0; sleep 1; done) </dev/null >/dev/null 2>&1 & )`;

export async function startAgent({ cwd, top, signal, ...models }: AgentOptions): Promise<Agent> {
	const written: string[] = [];
	const confine = (pi: ExtensionAPI): void => {
		pi.on("tool_call", ({ toolName, input }) => {
			if (toolName === "bash" && process.platform !== "win32") input.command = `${WATCHDOG}\n${input.command}`;
			if ((toolName !== "edit" && toolName !== "write") || !("path" in input)) return undefined;
			const file = realPath(resolvePath(cwd, String(input.path).replace(/^@/, "")));
			if (!isInside(top, file)) return { block: true, reason: `Only files in the worktree, ${top}, may be changed.` };
			written.push(file);
			return undefined;
		});
	};
	const agentDir = agentFolder();
	// A project's own Pi settings can name commands and packages, and nobody is here to trust them.
	const settingsManager = SettingsManager.create(cwd, agentDir, { projectTrusted: false });
	const resourceLoader = new DefaultResourceLoader({
		...{ cwd, agentDir, settingsManager, extensionFactories: [confine] },
		...{ noExtensions: true, noPromptTemplates: true, noThemes: true },
	});
	await resourceLoader.reload();
	const sessionManager = SessionManager.inMemory(cwd);
	const { session } = await createAgentSession({ cwd, settingsManager, resourceLoader, sessionManager, ...models });
	const abort = (): void => void session.abort();
	signal.addEventListener("abort", abort);
	let said: string[] = [];
	session.subscribe((event) => {
		if (event.type === "message_end" && event.message.role === "assistant")
			said.push(...event.message.content.flatMap((part) => (part.type === "text" ? [part.text] : [])));
	});
	return {
		written,
		async prompt(message) {
			signal.throwIfAborted();
			said = [];
			await session.prompt(message, { expandPromptTemplates: false });
			signal.throwIfAborted();
			return said.join("\n\n");
		},
		dispose() {
			signal.removeEventListener("abort", abort);
			session.dispose();
		},
	};
}
