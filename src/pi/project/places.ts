// Gives the first request of a planning session the places that `locate` finds for it.
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { BeforeAgentStartEventResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { locate } from "../../project/locate/locate.ts";
import { describeRanges, isWorthNaming, pathLine } from "../../project/locate/report.ts";
import { PLACES_INTRO } from "../../project/prompts.ts";
import { isInside } from "../../workspace/paths.ts";
import { fitLines } from "../../workspace/text.ts";
import type { Session } from "../session.ts";
import { isReadOnly, STATE_ENTRY, type State } from "../state.ts";

const MESSAGE = "groundwork-places";
/** Paths take about three characters a token, so with its introduction the list is under 600 tokens. */
const LIST_CHARACTERS = 1600;
/** The ranges are those that would be quoted in this many characters. */
const RANGE_CHARACTERS = 14_000;
const MAX_FILES = 20;
/** The first index of a very large project takes longer than the agent should wait. It is then there for the next time. */
const PATIENCE_MS = 3000;
/** The index may just have been opened for the references of this same request. */
const SAME_REQUEST_MS = 300;

/** Whether, since planning began, the agent has neither been given places nor looked for itself. */
function isFirstLook({ sessionManager }: ExtensionContext): boolean {
	let isPlanning = false;
	let hasLooked = false;
	for (const entry of sessionManager.getBranch()) {
		if (entry.type === "custom" && entry.customType === STATE_ENTRY) isPlanning = isReadOnly(entry.data as State);
		const isList = entry.type === "custom_message" && entry.customType === MESSAGE;
		const isResult = entry.type === "message" && entry.message.role === "toolResult";
		hasLooked = isPlanning && (hasLooked || isList || isResult);
	}
	return !hasLooked;
}

export async function placesFor(
	session: Session,
	prompt: string,
	ctx: ExtensionContext,
): Promise<BeforeAgentStartEventResult | undefined> {
	const workspace = await session.workspace(ctx);
	// A home folder is no project, and far too much to read unasked.
	const isHomeOrAbove = workspace.root === homedir() || isInside(workspace.root, homedir());
	if (isHomeOrAbove || !isFirstLook(ctx)) return undefined;

	// The agent can search for itself, so a failure here is no reason to trouble the user.
	const search = locate(workspace, prompt, { budget: RANGE_CHARACTERS, maxAgeMs: SAME_REQUEST_MS }).catch(() => []);
	const found = (await Promise.race([search, sleep(PATIENCE_MS, [], { ref: false })])).filter(isWorthNaming);
	if (found.length === 0) return undefined;

	const line = (each: (typeof found)[number]): string => `- ${pathLine(each.path)} ${describeRanges(each)}`.trimEnd();
	const content = `${PLACES_INTRO}\n${fitLines(found.slice(0, MAX_FILES), LIST_CHARACTERS, line)}`;
	return { message: { customType: MESSAGE, content, display: false } };
}
