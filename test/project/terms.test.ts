import { expect, it } from "vitest";
import { bagOf } from "../../src/project/bags.ts";
import { queryOf } from "../../src/project/locate/query.ts";
import { matchBags } from "../../src/project/search.ts";
import { partsOf } from "../../src/project/terms.ts";

const shared = async (request, text) => (await matchBags(queryOf(request), [bagOf(text)]))[0].entries.length;

it.each([
	["HTTPServer", "http server"],
	["max-count_2", "max count 2"],
	["parseUTF8", "parse utf8"],
	["Größe", "große"],
	["ПроверкаПароля", "проверка пароля"],
	["loginを直す", "login を直 直す"],
])("splits %s", (word, parts) => {
	expect(partsOf(word).join(" ")).toBe(parts);
});

it.each(["rateLimit", "RATE_LIMIT", "rate-limiting", "ratelimit"])("finds %s by its words", async (name) => {
	expect(await shared("rate limits", name)).toBeGreaterThan(await shared("limits of the rate", name));
});

it("finds a word however its accents are stored, and inside text without spaces", async () => {
	expect(await shared("café".normalize("NFD"), "Café")).toBe(1);
	expect(await shared("로그인", "로그인은 됩니다")).toBe(2);
	expect(await shared("login", "logout")).toBe(0);
});
