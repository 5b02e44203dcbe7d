import { expect, test } from "vitest";
import { readMarkers } from "../../src/run/markers.ts";

function claims(reply) {
	const { done, doubtful } = readMarkers(reply);
	return [...done, ...doubtful.flatMap(({ steps }) => steps.map((step) => `${step}?`))].join(" ");
}

// A number with a question mark is doubtful: its check settles it, or the agent is asked.
test.each([
	["[DONE:1]", "1"],
	["Wrote it. [DONE:1]", "1"],
	["[DONE:1] Now step 2.", "1"],
	["**[DONE: 2]**\n`[done:3]`", "2 3"],
	["- [DONE:1]\r\n- [DONE:2]", "1 2"],
	["[done:1,2] [DONE 4]", "1 2 4"],
	["[DONE: steps 1-3 and 5]", "1 2 3 5"],
	["\\[DONE:1\\] 【DONE：2】 [DONE:６]", "1 2 6"],
	["[DONE:p_3f9a1c2e]", "p_3f9a1c2e"],
	["I can't honestly give you [DONE:1] yet.", "1?"],
	["I can't mark it as [DONE:2].", "2?"],
	["So I am not writing `[DONE:1]`", "1?"],
	["> [DONE:1]", "1?"],
	["```\n[DONE:1]\n```", "1?"],
	["[DONE:1, 3 skipped]", "1?"],
	["[DONE:2 - 14 tests pass]", "2?"],
	["```\necho [DONE:1] > log\n```", ""],
	["The plan is complete. Step 1 DONE. [DONE] [DONE:n]", ""],
	["[DONE:1.2] [DONE:2FA]", ""],
	["[done: 3](http://example.invalid)", ""],
])("%j claims %j", (reply, steps) => {
	expect(claims(reply)).toBe(steps);
});

test("blocking and replanning carry their reasons", () => {
	expect(readMarkers("[BLOCKED:2 needs a[0]] [blocked: 2FA is on] [REPLAN: the API is gone]")).toMatchObject({
		blocked: [
			{ step: "2", reason: "needs a[0]" },
			{ step: undefined, reason: "2FA is on" },
		],
		replan: "the API is gone",
	});
});

test("a marker in mid-sentence neither blocks nor replans", () => {
	const markers = readMarkers("The log shows `[BLOCKED] 10.0.0.1`. There is no reason to use [REPLAN] here.");
	expect([markers.blocked, markers.replan, markers.doubtful.length]).toEqual([[], undefined, 2]);
});

test.each([
	["Which one?\n\nA) foo\nB) bar\n\nLet me know.", "Which one? A) foo B) bar Let me know."],
	["I read it.\n\nWhich one?", "Which one?"],
	["**Which one?**\n1. A\n2. B", "**Which one?** A B"],
	["Go on? Tell me. [DONE:1]", "Go on? Tell me."],
	["どちらですか？", "どちらですか？"],
	["Why did it fail? A typo.\n\nFixed it.", undefined],
	["I used `a ? b : c` and /x?y=1.", undefined],
])("%j asks %j", (reply, question) => {
	expect(readMarkers(reply).question).toBe(question);
});

test.each(["**[DONE:1]** Added *it*.", "`[DONE:1]` Added *it*.", "Added *it*.[DONE:1]"])(
	"the report of %j is clean",
	(reply) => {
		expect(readMarkers(reply).report).toBe("Added *it*.");
	},
);
