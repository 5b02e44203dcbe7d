// Groundwork's own runs, as an AgentProvider.

import type { Status } from "../run/run.ts";
import { usesEndpoint } from "../service/request.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import type { AgentProvider, Phase } from "./provider.ts";
import { Runs } from "./runs.ts";

const toPhase = (status: Status): Phase => (status === "rejected" || status === "interrupted" ? "failed" : status);

export function createPanelProvider(): AgentProvider {
	const holding = (id: string): Promise<Runs> => Runs.holding(id, { via: "library" });
	return {
		name: "groundwork",
		defaultModel: process.env.PI_MODEL ?? "",
		async checkEligibility() {
			try {
				// It reads every variable, and throws on one that is malformed.
				usesEndpoint();
				return { ok: true, reasons: [] };
			} catch (error) {
				return { ok: false, reasons: [describeError(error)] };
			}
		},
		async launch({ prompt, seedPlan, model, repoRoot, mode }) {
			if (mode === "execute") throw new GroundworkError("invalid", "Plan first, then approve and execute the run.");
			const { sessionId } = await (await Runs.open(repoRoot, { via: "library" })).start({ prompt, seedPlan, model });
			return { sessionId };
		},
		async poll(id) {
			const { status, plan, error, rejectNote, progress } = Runs.read(id);
			const phase = toPhase(status);
			return {
				phase,
				artifact: plan,
				detail: error ?? rejectNote ?? progress ?? (phase === status ? undefined : status),
			};
		},
		approve: async (id) => void (await (await holding(id)).approve(id)),
		reject: async (id, note) => void (await holding(id)).reject(id, note),
		async cancel(id) {
			if (Runs.read(id).status !== "killed") (await holding(id)).stop(id);
		},
		async execute(id, opts) {
			const runs = await holding(id);
			const { execResult, error, status } = await runs.settled((await runs.execute(id, opts)).sessionId);
			if (!execResult) throw new GroundworkError("invalid", error ?? `Run ${id} is ${status}.`);
			return execResult;
		},
	};
}
