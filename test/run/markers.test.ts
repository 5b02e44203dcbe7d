import { expect, test } from "vitest";
import { readMarkers } from "../../src/run/markers.ts";

test.each([
	["[DONE:1]", "1"],
	["**[DONE: 2]** and `[done:3]`", "2 3"],
	["[done:1,2] [DONE 4]", "1 2 4"],
	["[DONE: steps 1-3 and 5]", "1 2 3 5"],
	["[DONE:#2 - 14 tests pass]", "2"],
	["\\[DONE:1\\] 【DONE：2】", "1 2"],
	["[DONE:p_3f9a1c2e]", "p_3f9a1c2e"],
	["The plan is complete. Step 1 DONE. [DONE] [DONE:n]", ""],
	["```\n[DONE:1]\n```", ""],
	["[DONE:1,2: both pass] [DONE:3.] [DONE:4/9] [DONE:5, 14 tests pass] [DONE:6 - 8 tests pass]", "1 2 3 4 5 6"],
	["[DONE: 1 and 2 complete] [DONE:step-3] [DONE:4 to 5] [DONE:６]", "1 2 3 4 5 6"],
	["[DONE:1.2] [DONE:2FA]", ""],
	["[DONE:1 - 3/3 tests pass] [DONE:2, 14/14] [DONE:3,4 ok] [DONE:5-6 all verified]", "1 2 3 4 5 6"],
	["When it passes I will write [DONE:1]. Step 2 is not [DONE:2] yet. It runs without output [DONE:3]", "3"],
	["So I am not writing `[DONE:1]`. I can't mark it as [DONE:2]. I'll say [DONE:3] once it passes.", ""],
	["It prints `echo [DONE:1]`.", ""],
	["I will mark it [DONE:1]. It does not crash [DONE:2]. [DONE:3] after a retry", "1 2 3"],
	["[done: 3](http://example.invalid)", ""],
])("%j claims %j", (reply, steps) => {
	expect(readMarkers(reply).done.join(" ")).toBe(steps);
});

test("blocking and replanning carry their reasons", () => {
	expect(readMarkers("[BLOCKED:2 needs a[0]] [blocked: no key] [REPLAN: the API is gone]")).toMatchObject({
		blocked: [
			{ step: "2", reason: "needs a[0]" },
			{ step: undefined, reason: "no key" },
		],
		replan: "the API is gone",
	});
});

test("a marker that is only spoken of neither blocks nor replans", () => {
	const markers = readMarkers("The log shows `[BLOCKED] 10.0.0.1`. No need to [REPLAN]. [BLOCKED: 2FA is on]");
	expect([markers.blocked, markers.replan]).toEqual([[{ step: undefined, reason: "2FA is on" }], undefined]);
});

test.each([
	["Which one?\n\nA) foo\nB) bar\n\nLet me know.", true],
	["Which one?", true],
	["**Which one?**\n1. A\n2. B", true],
	["Go on? Tell me. [DONE:1]", true],
	["どちらですか？", true],
	["Why did it fail? A typo.\n\nFixed it.", false],
	["I used `a ? b : c` and /x?y=1.", false],
])("%j asks: %s", (reply, asks) => {
	expect(readMarkers(reply).asks).toBe(asks);
});
