// A private copy has files that its branch does not get. Its checks have passed with those, and must pass without.
import type { CheckResult } from "../../checkout/check-result.ts";
import type { LeftOut } from "../../checkout/outcomes.ts";
import { isSecret } from "../../project/secrets.ts";
import { type Doubt, someOf } from "./doubt.ts";
import type { Evidence } from "./evidence.ts";
import { endOf, quoted } from "./weakened-check.ts";

export async function findNeededFiles(
	evidence: Evidence,
	{ changes, withSecrets, outOfReach }: LeftOut,
	passed: CheckResult[],
): Promise<Doubt[]> {
	const doubts: Doubt[] = [];
	if (withSecrets.length) {
		const message = `A secret of the user's, from a variable or a secret file, is in ${someOf(withSecrets)}. No change to such a file is committed.`;
		doubts.push({ kind: "left-out", message, files: withSecrets });
	}
	if (outOfReach.length) {
		const message = `The agent changed ${someOf(outOfReach)}, in a submodule or a dependency, which the branch cannot hold.`;
		doubts.push({ kind: "left-out", message, files: outOfReach });
	}

	const files = changes.map((change) => change.path);
	for (const { command } of files.length ? passed : []) {
		const result = await evidence.failureWithout(command, changes);
		if (!result) continue;
		const why = files.some(isSecret)
			? "A file with a secret's name is committed only if the plan names it and it has only settings."
			: "What a check has written is committed only if it is given to `git add` by name.";
		const message = `${quoted(command)} fails on the branch, which lacks ${someOf(files)}. ${why}`;
		return [...doubts, { kind: "left-out", message, subject: command, files, output: endOf(result) }];
	}
	return doubts;
}
