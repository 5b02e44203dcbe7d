// The panel's verdict on a plan. It stays with the plan for as long as that asks for the same work.
import { objections } from "../panel/tally.ts";
import { type Plan, parsePlan } from "../plan/parse.ts";
import { planTerms } from "../plan/terms.ts";
import { readConfig } from "../run/config.ts";
import type { Verification } from "../run/run.ts";
import { storedVerdict } from "../run/upgrade/project-v1.ts";
import { count } from "../workspace/text.ts";
import { runsOfPlan } from "./plans.ts";
import type { Service } from "./service.ts";

export { storedVote } from "../panel/verdict.ts";

export interface Verdict {
	verdict: string;
	/** Such as "2 of 3 votes for, 1 repair". */
	basis: string;
	/** What stands against the plan, a line each. */
	objections: string[];
}

export function verdictIn(verification: Verification): Verdict {
	const { verdict, votes, rounds } = verification;
	const inFavour = `${votes.filter((vote) => vote.sound).length} of ${count(votes.length, "vote")} for`;
	const basis = [votes.length > 0 ? inFavour : "no verifier voted", ...(rounds > 0 ? [count(rounds, "repair")] : [])];
	return { verdict, basis: basis.join(", "), objections: objections(verification) };
}

export async function verdictOn(service: Service, file: string, plan: Plan): Promise<Verdict | undefined> {
	for (const { state } of await runsOfPlan(service, file)) {
		const { verification, plan: drafted } = state.run;
		if (verification && drafted && planTerms(parsePlan(drafted.text)) === planTerms(plan))
			return verdictIn(verification);
	}
	const verdict = storedVerdict(service.workspace, file, plan);
	return verdict ? { verdict, basis: "its run is gone", objections: [] } : undefined;
}

/** Why the verdict bars the plan's execution, if it does. */
export function verdictObstacle(verdict: Verdict | undefined): string | undefined {
	if (!verdict || verdict.verdict === "sound" || readConfig().allowUnsound) return undefined;
	return `The panel's plan is ${verdict.verdict}. Revise it, or set PI_ALLOW_UNSOUND_EXEC=1 to execute it anyway.`;
}
