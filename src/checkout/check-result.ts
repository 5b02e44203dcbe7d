// What running a check leaves on record.
import { bool, int, num, obj, opt, type Static, str } from "@earendil-works/pi-schema";

const testCountSchema = obj({ passed: int(), failed: int(), skipped: int() });
export type TestCount = Static<typeof testCountSchema>;

export const checkResultSchema = obj({
	command: str(),
	passed: bool(),
	outcome: str({ description: 'Such as "passed", "exit 1" or "timed out after 300 s".' }),
	output: str(),
	ms: num(),
	/** Present if the output held a test runner's summary. */
	tests: opt(testCountSchema),
	/** For a failure in a private copy: what the user's checkout has and the copy does not. */
	lacks: opt(str()),
	/** The snapshot of the files that it ran on. */
	tree: opt(str()),
	/** Whether it is an earlier run of the same command on that tree. */
	isReused: opt(bool()),
});
export type CheckResult = Static<typeof checkResultSchema>;
