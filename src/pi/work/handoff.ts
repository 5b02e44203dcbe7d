// `/plan:handoff`: the report and the diff of finished work, and what the user does about them.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Comment } from "../../run/execution-events.ts";
import type { Run } from "../../run/run.ts";
import { describeCommit } from "../../service/commits.ts";
import { handOffOf, SIGNS } from "../../service/handoff.ts";
import { acceptDoubts, askForReview, commentOnWork, commitWork } from "../../service/handoff-decisions.ts";
import { describeMerged } from "../../service/merge.ts";
import { runOfPlan } from "../../service/plans.ts";
import { getRun } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import { clip } from "../../workspace/text.ts";
import { choosePlan } from "../current-plan.ts";
import { GAP, textBlock } from "../screens/blocks.ts";
import type { Position } from "../screens/page.ts";
import { plainText, showPage } from "../screens/show-page.ts";
import { serviceOf } from "../service.ts";
import type { Session } from "../session.ts";
import { goOnWith } from "./go-on.ts";
import { handOffPage, nameOfRow, type PageAction, type Row, type Shown } from "./handoff-page.ts";
import { mergeInSight } from "./merge.ts";
import { askWhose } from "./vouch.ts";

/** What the user has typed and not yet sent. */
interface Draft {
	comments: Map<string, Comment>;
	note?: string;
	commitMessage?: string;
}

/** A draft is kept in the session, so that it outlasts `/reload` and a restart. */
const DRAFT = "groundwork-handoff";
type StoredDraft = Omit<Draft, "comments"> & { id: string; comments: [string, Comment][] };

function draftOf(ctx: ExtensionCommandContext, id: string): Draft {
	const drafts = ctx.sessionManager
		.getBranch()
		.flatMap((entry) => (entry.type === "custom" && entry.customType === DRAFT ? (entry.data as StoredDraft) : []));
	const { note, commitMessage, comments } = drafts.findLast((draft) => draft.id === id) ?? {};
	return { note, commitMessage, comments: new Map(comments) };
}

interface Sitting extends Shown {
	ctx: ExtensionCommandContext;
	service: Service;
	id: string;
	draft: Draft;
	position: Position;
}

async function askForComment({ ctx, comments }: Sitting, row: Row): Promise<void> {
	const { file, line } = row;
	const name = nameOfRow(row);
	const text = (await ctx.ui.editor(`Comment on ${clip(name, 200)}`, comments.get(name)?.text))?.trim();
	const quote = line && SIGNS[line.kind] + line.text;
	if (text) comments.set(name, { path: file.path, line: line?.line, quote, text });
	else if (text !== undefined) comments.delete(name);
}

/** Puts the cursor on a file's first row, in the middle of the screen. */
function moveToFile({ position }: Sitting, rows: Row[], direction: "next" | "previous"): void {
	const { row = 0, scroll = 0 } = position;
	const heads = rows.flatMap(({ line }, index) => (line ? [] : index));
	const isInReport = row === 0 && scroll === 0;
	const next = isInReport ? 0 : heads.find((head) => head > row);
	const to = direction === "next" ? next : heads.findLast((head) => head < row);
	if (to !== undefined) Object.assign(position, { row: to, scroll: undefined, centers: true });
	else if (direction === "previous") Object.assign(position, { scroll: 0, centers: false });
}

class HandOffScreen {
	readonly #session: Session;

	constructor(session: Session) {
		this.#session = session;
	}

	async open(ctx: ExtensionCommandContext, service: Service, id: string): Promise<void> {
		const draft = draftOf(ctx, id);
		const signal = this.#session.takeScreen();
		const sitting: Sitting = {
			...{ ctx, service, id, draft, comments: draft.comments, toggled: new Set(), paged: ctx.mode === "tui" },
			handOff: await handOffOf(service, id),
			position: { awake: true },
		};
		if (!ctx.hasUI) return this.#session.tell(ctx, plainText(handOffPage(sitting).page));

		for (let failure = ""; ; ) {
			const { page, rows } = handOffPage(sitting);
			if (failure) page.blocks.unshift(textBlock(failure, "error"), GAP);
			const choice = await showPage(ctx, () => page, { signal, position: sitting.position });
			if (!choice || choice.action === "close") return;

			failure = "";
			const run = await this.#act(sitting, choice.action, rows, choice.row).catch((error: unknown) => {
				failure = describeError(error);
				sitting.position.scroll = 0;
			});
			if (["note", "comment", "commit"].includes(choice.action))
				this.#session.pi.appendEntry<StoredDraft>(DRAFT, { ...draft, id, comments: [...draft.comments] });
			if (choice.action === "merge" && !failure) return;
			if (run) return goOnWith(this.#session, ctx, service, run);
		}
	}

	/** Gives the run, if it is to go on now. */
	async #act(sitting: Sitting, action: PageAction, rows: Row[], at: number): Promise<Run | undefined> {
		const { ctx, service, id, draft, toggled, position } = sitting;
		const row = rows[at];
		if (action === "next" || action === "previous") moveToFile(sitting, rows, action);
		if (action === "note" && row) await askForComment(sitting, row);
		if (action === "fold" && row) {
			if (!toggled.delete(row.file.path)) toggled.add(row.file.path);
			Object.assign(position, {
				row: rows.findIndex(({ file }) => file === row.file),
				scroll: undefined,
				centers: true,
			});
		}
		if (action === "review") return askForReview(service, id);
		if (action === "comment") return this.#send(sitting);

		if (action === "accept") {
			const run = await acceptDoubts(service, id);
			if (run.status === "needs_input") return run;
		} else if (action === "commit") {
			const message = await ctx.ui.editor("Commit message", draft.commitMessage ?? sitting.handOff.commitMessage);
			if (message === undefined) return undefined;
			draft.commitMessage = message || undefined;
			const made = await commitWork(service, id, { message, vouch: askWhose(ctx, "Commit") });
			await this.#session.tell(ctx, describeCommit(made));
			draft.commitMessage = undefined;
		} else if (action === "merge") {
			await this.#session.tell(ctx, describeMerged(await mergeInSight(ctx, service, id)));
		} else {
			return undefined;
		}
		sitting.handOff = await handOffOf(service, id);
		return undefined;
	}

	async #send({ ctx, service, id, draft }: Sitting): Promise<Run | undefined> {
		const { comments } = draft;
		const text = await ctx.ui.editor(
			comments.size ? "Anything besides your comments?" : "What should change?",
			draft.note,
		);
		if (text === undefined || (!text.trim() && !comments.size)) return undefined;

		draft.note = text;
		const run = await commentOnWork(service, id, [...comments.values(), { text }]);
		comments.clear();
		draft.note = undefined;
		return run;
	}
}

/** `/plan:handoff [plan or run]`. */
export async function handOffCommand(session: Session, ctx: ExtensionCommandContext, given: string): Promise<void> {
	const service = await serviceOf(session, ctx);
	const named = /^[\da-z-]+$/.test(given) ? await getRun(service, given).catch(() => undefined) : undefined;
	const current = named ? undefined : await choosePlan(session, ctx, given);
	if (!named && !current) return;

	const log = current && (await runOfPlan(service, current.file));
	const id = named?.sessionId ?? (log?.state.execution && log.id);
	if (!id) throw new GroundworkError("not-found", "This plan has not been executed, so there is nothing to hand off.");
	await session.use(HandOffScreen).open(ctx, service, id);
}
