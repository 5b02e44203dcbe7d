// The stored conversations of a run's agents. Each is an ordinary Pi session file.
import { existsSync, readFileSync } from "node:fs";
import type { Message, ToolCall } from "@earendil-works/pi-ai";
import { VERIFICATION } from "../run/execution.ts";
import { executionOf } from "../run/plan-sync.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { runOfPlan } from "./plans.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";

export interface Transcript {
	/** "step 2", or "verification". */
	name: string;
	file: string;
	messages: { role: "user" | "assistant" | "tool"; text: string }[];
}

/** A line of a session file, as far as a transcript needs it. */
interface Entry {
	type?: string;
	cwd?: string;
	message?: Message;
	content?: string;
}

function readEntries(file: string): Entry[] {
	return readFileSync(file, "utf8")
		.split("\n")
		.flatMap((line) => {
			try {
				return [Object(JSON.parse(line))];
			} catch {
				// The last line may be empty, or still being written.
				return [];
			}
		});
}

function describeCall({ name, arguments: input }: ToolCall): string {
	const lines = Object.entries(input).map(([key, value]) => {
		const text = typeof value === "string" ? value : JSON.stringify(value);
		return `  ${key}: ${text.replaceAll("\n", "\n    ")}`;
	});
	return [`→ ${name}`, ...lines].join("\n");
}

function textOf({ content }: Message): string {
	if (typeof content === "string") return content;
	const texts = content.map((part) => {
		if (part.type === "toolCall") return describeCall(part);
		return part.type === "text" ? part.text : "";
	});
	return texts.filter(Boolean).join("\n");
}

function messagesIn(file: string): Transcript["messages"] {
	return readEntries(file).flatMap(({ type, message, content }): Transcript["messages"] => {
		if (type === "custom_message" && typeof content === "string") return [{ role: "user", text: content }];
		if (type !== "message" || !message) return [];
		if (message.role === "toolResult") return [{ role: "tool", text: textOf(message) }];
		return message.role === "user" || message.role === "assistant"
			? [{ role: message.role, text: textOf(message) }]
			: [];
	});
}

/** Those of the step with this number, or all in order. */
export async function transcriptsOf(service: Service, id: string, number?: number): Promise<Transcript[]> {
	const { revision, conversations, way } = executionOf(await openRun(service, id));
	const named = revision.ids.map((key, index) => ({ key, name: `step ${index + 1}` }));
	const wanted = number ? named.slice(number - 1, number) : [...named, { key: VERIFICATION, name: VERIFICATION }];

	const transcripts = wanted.flatMap(({ key, name }) => {
		const file = conversations[key]?.file;
		return file && existsSync(file) ? [{ name, file, messages: messagesIn(file) }] : [];
	});
	if (transcripts.length) return transcripts;
	if (way.kind === "session")
		throw new GroundworkError("not-found", "This run was executed in your own Pi session. `pi --resume` opens that.");
	throw new GroundworkError(
		"not-found",
		`No conversation is stored for ${number ? `step ${number} of ` : ""}this run.`,
	);
}

/** The Pi session that a step has, if Pi can return to it. It cannot once the project has moved. */
export async function sessionOfStep(service: Service, planFile: string, step: string): Promise<string | undefined> {
	const conversation = (await runOfPlan(service, planFile))?.state.execution?.conversations[step];
	if (!conversation || conversation.isUnattended || !existsSync(conversation.file)) return undefined;
	return existsSync(readEntries(conversation.file)[0]?.cwd ?? "") ? conversation.file : undefined;
}

/** Does nothing unless the plan has a run in the user's checkout. */
export async function noteSessionOfStep(service: Service, planFile: string, step: string, file: string): Promise<void> {
	const log = await runOfPlan(service, planFile);
	const execution = log?.state.execution;
	if (execution?.checkout !== "own" || execution.conversations[step]?.file === file) return;
	await log?.append({ type: "conversation", by: service.by, of: step, conversation: { file, isUnattended: false } });
}

export function describeTranscripts(transcripts: Transcript[]): string {
	const describe = ({ name, file, messages }: Transcript): string[] => [
		`# ${name} (${file})`,
		...messages.map(({ role, text }) => `[${role}]\n${text}`),
	];
	return transcripts.flatMap(describe).join("\n\n");
}
