// What a decision on the board does in a session: it closes the terminal's review, and goes on as that would have.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Answered, needsAgent } from "../../plan/answers.ts";
import type { Feedback } from "../../service/pi-session.ts";
import { answersGiven, refinement } from "../../service/planning-prompts.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { displayPath } from "../../workspace/paths.ts";
import { adoptPlan } from "../current-plan.ts";
import { Drafts } from "../planning/drafts.ts";
import type { Session } from "../session.ts";
import { type Watch, watchOf } from "../state.ts";
import { Work } from "../work/work.ts";

const rejection = (name: string, note: string): string =>
	`The user rejected the plan that was in ${name}. Do not carry it out.${note && ` Their reason: ${note}`}`;

export class Decisions {
	readonly #session: Session;
	readonly #ctx: ExtensionContext;

	constructor(session: Session, ctx: ExtensionContext) {
		this.#session = session;
		this.#ctx = ctx;
	}

	async execute(file: string, decide: () => Promise<unknown>): Promise<void> {
		// Approving a change in the middle of a run goes on with that run.
		if (watchOf(this.#session.state)) return this.run(file, decide);
		await this.#take(file, decide);
		await this.#session.use(Work).execute(this.#ctx, file);
	}

	async run(file: string, decide: () => Promise<unknown>, watch?: Watch): Promise<void> {
		await this.#take(file, decide);
		this.#session.dispatch(`/plan:run ${watch ?? ""}`);
	}

	async refine(file: string, { note, comments }: Feedback): Promise<void> {
		const { name } = await this.#take(file, () => {});
		await this.#session.use(Drafts).revise(this.#ctx, refinement(name, note, comments), { review: false });
	}

	async answer(file: string, decide: () => Promise<Answered[]>): Promise<void> {
		const { name, decided } = await this.#take(file, decide);
		if (needsAgent(decided))
			await this.#session.use(Drafts).revise(this.#ctx, answersGiven(name, decided), { review: true });
	}

	/** Rejecting some other plan is none of the session's business. */
	async reject(file: string, decide: () => Promise<unknown>, note: string): Promise<void> {
		const session = this.#session;
		const name = await this.#name(file);
		if (session.state.plan !== name) return void (await decide());
		this.#requireFree(name);
		await decide();
		session.takeScreen();
		await session.update(this.#ctx, { plan: undefined, focus: undefined });
		session.pi.sendMessage({ customType: "groundwork-rejected", content: rejection(name, note), display: true });
	}

	async #name(file: string): Promise<string> {
		return displayPath((await this.#session.workspace(this.#ctx)).root, file);
	}

	#requireFree(name: string): void {
		const { mode, plan } = this.#session.state;
		if (mode.kind === "executing" && plan !== name)
			throw new GroundworkError("conflict", `Pi is executing ${plan}. Stop that first.`);
		if (!this.#ctx.isIdle())
			throw new GroundworkError("conflict", "Pi's agent is working. Wait for it, or interrupt it in the terminal.");
	}

	/** Makes the plan the session's. A decision that is refused leaves the terminal as it was. */
	async #take<T>(file: string, decide: () => T | Promise<T>): Promise<{ name: string; decided: T }> {
		const name = await this.#name(file);
		this.#requireFree(name);
		const decided = await decide();
		this.#session.takeScreen();
		await adoptPlan(this.#session, this.#ctx, file);
		return { name, decided };
	}
}
