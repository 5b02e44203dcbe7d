// One task's exchange with its model: look-ups within the limit, then an answer that is neither empty nor cut off.
import type { Message } from "@earendil-works/pi-ai";
import type { Caller } from "../models/caller.ts";
import { textOf } from "../models/transport.ts";
import type { Role } from "../run/config.ts";
import type { TaskLabel } from "../run/events.ts";
import { type Job, track } from "../run/job.ts";
import * as prompts from "./prompts.ts";
import { type Repo, runTool, TOOLS } from "./tools.ts";

/** What all tasks of a run share. */
export interface Panel {
	job: Job;
	caller: Caller;
	repo: Repo;
	systemPrompt: string;
	request: string;
}

/** Says something to the model and gives its answer. */
export type Ask = (text: string) => Promise<string>;

/** Why a reply is of no use, in words for the model. */
export class Unusable extends Error {}

function converse({ job, caller, repo, systemPrompt, request }: Panel, role: Role, { name, lens }: TaskLabel): Ask {
	const messages: Message[] = [];
	let lookUpsLeft = job.config.panel.toolSteps;
	let turns = 0;
	const say = (content: string): void => void messages.push({ role: "user", content, timestamp: 0 });
	return async (text) => {
		say(messages.length === 0 ? `${request}\n\n${text}` : text);
		for (let faults = 0; ; ) {
			const toolChoice = lookUpsLeft > 0 ? undefined : "none";
			const context = { systemPrompt, tools: TOOLS, messages: [...messages] };
			// A task that failed and is tried again must not be answered with the replies that failed it.
			const startedAt = job.log.state.run.tasks.find((task) => task.name === name)?.startedAt;
			const turn = `${name}@${startedAt}#${++turns}`;
			const reply = await caller.call({ role, lens, task: name, turn, context, toolChoice });
			const answer = textOf(reply.content)
				.replace(/^\s*<think>.*?<\/think>/s, "")
				.trim();
			const calls = reply.content.filter((part) => part.type === "toolCall");
			const cutOff = reply.stopReason === "length";
			if (calls.length > 0 && !cutOff && lookUpsLeft > 0) {
				messages.push(reply);
				for (const call of calls) {
					const { text, isError } =
						lookUpsLeft-- > 0 ? runTool(repo, call) : { text: prompts.NO_MORE_TOOLS, isError: true };
					const content = [{ type: "text" as const, text }];
					messages.push({
						role: "toolResult",
						toolCallId: call.id,
						toolName: call.name,
						content,
						isError,
						timestamp: 0,
					});
				}
				if (lookUpsLeft <= 0) say(prompts.NO_MORE_TOOLS);
				continue;
			}
			if (answer) messages.push({ ...reply, content: reply.content.filter((part) => part.type !== "toolCall") });
			if (answer && !cutOff && calls.length === 0) return answer;
			const fault = cutOff ? "was cut off at the length limit" : calls.length > 0 ? "only called tools" : "was empty";
			if (++faults > 1) throw new Unusable(`the reply ${fault}`);
			say(cutOff ? prompts.CUT_OFF : calls.length > 0 ? prompts.NO_MORE_TOOLS : prompts.EMPTY);
		}
	};
}

/** Does a task once in the life of a run: after a resume, its outcome comes from the log. */
export async function perform(
	panel: Panel,
	role: Role,
	label: TaskLabel,
	work: (ask: Ask) => Promise<string>,
): Promise<string> {
	const before = panel.job.log.state.run.tasks.find(({ name }) => name === label.name);
	if (before?.state === "done") return before.text ?? "";
	if (before?.state === "failed") throw new Error(before.error);
	return track(panel.job, label, () => work(converse(panel, role, label)));
}

/** Asks for a reply that `read` accepts, and asks once more, saying why, if it does not. */
export async function askFor(ask: Ask, text: string, read: (reply: string) => unknown): Promise<string> {
	const reply = await ask(text);
	try {
		read(reply);
		return reply;
	} catch (error) {
		if (!(error instanceof Unusable)) throw error;
		const second = await ask(prompts.retry(error.message));
		read(second);
		return second;
	}
}
