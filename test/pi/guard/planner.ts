// A Pi session in plan mode whose model makes whatever tool calls it is told to.
import { startModel, type ToolCall } from "../../../harness/model.ts";
import { type PiOptions, startPi } from "../../../harness/pi.ts";
import type { Project } from "../../../harness/project.ts";

export const NO_SANDBOX = { GROUNDWORK_SANDBOX: "off" };

export async function startPlanner(project: Project, options: PiOptions = {}) {
	const model = await startModel();
	const piSettings = { compaction: { enabled: false } };
	const pi = await startPi(project, model, { args: ["--plan"], piSettings, ...options });

	/** Makes the calls in one reply, and gives their results in order. */
	async function calls(list: ToolCall[]): Promise<{ text: string; failed: boolean }[]> {
		const from = pi.events.length;
		model.push({ calls: list, promptTokens: 100 }, { text: "Seen.", promptTokens: 100 });
		await pi.prompt("Look around.");
		return pi.events
			.slice(from)
			.filter(({ type, message }) => type === "message_end" && message.role === "toolResult")
			.map(({ message }) => ({
				text: message.content.map((part: { text: string }) => part.text).join(""),
				failed: message.isError,
			}));
	}
	const call = async (name: string, args: object) => (await calls([{ name, args }]))[0];
	const runAll = (commands: string[]) => calls(commands.map((command) => ({ name: "bash", args: { command } })));
	return { pi, model, calls, call, runAll, run: (command: string) => call("bash", { command }) };
}
