// Counts the verifiers' votes.
import type { Verification, Vote } from "../run/run.ts";

const isVeto = ({ lens, blocking }: Vote): boolean => lens === "security" && blocking;

/** A verifier that failed has cast no vote, and a plan that nobody voted on is not sound. */
export function tally(votes: Vote[], mistakenPaths: string[], rounds: number): Verification {
	const against = votes.filter((vote) => !vote.sound).length;
	const refuted = (against > 0 && against * 2 >= votes.length) || votes.some(isVeto) || mistakenPaths.length > 0;
	const verdict = refuted ? "unsound" : votes.length > 0 ? "sound" : "unverified";
	return { verdict, sound: verdict === "sound", rounds, repaired: rounds > 0, votes, mistakenPaths };
}

/** What stands against a plan, a line each. */
export function objections({ votes, mistakenPaths }: Verification): string[] {
	const raised = votes
		.filter((vote) => !vote.sound || vote.blocking)
		.flatMap(({ lens, issues }) =>
			(issues.length > 0 ? issues : ["gave no reason"]).map((issue) => `${lens}: ${issue}`),
		);
	return [...raised, ...mistakenPaths.map((mistake) => `paths: ${mistake}`)];
}
