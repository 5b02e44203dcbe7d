import * as fc from "fast-check";
import { expect, it } from "vitest";
import { typoDistance } from "../../src/project/likeness.ts";

it("counts one typo for each letter added, dropped, changed or swapped", async () => {
	const word = fc.stringMatching(/^[abc]{2,8}$/);
	const property = fc.property(word, fc.nat(), (text, seed) => {
		const at = seed % (text.length - 1);
		const [before, after] = [text.slice(0, at), text.slice(at + 2)];
		const [one, two] = [text[at], text[at + 1]];
		for (const middle of [`${one}x${two}`, two, `x${two}`, ...(one === two ? [] : [two + one])]) {
			expect(typoDistance(text, before + middle + after, 2)).toBe(1);
			expect(typoDistance(before + middle + after, text, 0)).toBe(Infinity);
		}
		expect(typoDistance(text, `x${text}y`, 2)).toBe(2);
	});
	await fc.assert(property, { seed: 6 });
});
