import { expect, test } from "vitest";
import { fitColumns } from "../../src/workspace/columns.ts";

test("texts fill the same columns, however wide their characters", () => {
	expect(["abcdefgh", "日本語の題名", "日本"].map((title) => fitColumns(title, 6))).toEqual([
		"abcde…",
		"日本… ",
		"日本  ",
	]);
});
