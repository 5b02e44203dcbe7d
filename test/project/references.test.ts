import { beforeAll, expect, it } from "vitest";
import { keepUntilExit } from "../../harness/cleanup.ts";
import { createProject, type Project } from "../../harness/project.ts";
import { findReferences, formatReferences } from "../../src/project/references.ts";

let project: Project;
beforeAll(() => {
	project = createProject({
		".gitignore": "private/",
		".env": "",
		"private/ROADMAP.md": "",
		"README.md": "# Shop\n",
		"docs/spec/PLAN_MODE.md": "# Plan mode\r\n\r\n```\r\n# Not a heading\r\n```\r\n\r\n## Allowed tools\r\n",
		"docs/spec/CACHING.md": "",
		"docs/arch/CACHING.md": "",
		"docs/로그인.md": "# 인증\n\n## 속도 제한\n",
		"docs/Résumé.md": "# Обзор\n",
		"src/limiter.ts": "// RateLimiter counts.\nexport class RateLimiter {}\nfunction hidden() {}\n",
		"src/auth/session.py": "def refresh_token(): pass\n",
		...Object.fromEntries(Array.from({ length: 9 }, (_, n) => [`pages/${n}/layout.tsx`, ""])),
	});
	return keepUntilExit();
});

async function expand(request: string, settings = {}, fuzzy = true) {
	const workspace = await project.workspace();
	const references = await findReferences(
		{ ...workspace, settings: { ...workspace.settings, ...settings } },
		request,
		fuzzy,
	);
	return formatReferences(references).replace(/\n {2}- /g, " ");
}

it.each([
	["[[PLAN_MODE|the mode]]", "- [[PLAN_MODE]]: docs/spec/PLAN_MODE.md"],
	[
		"[[plan-mode.md#allowed-tools]]",
		'- [[plan-mode.md#allowed-tools]]: docs/spec/PLAN_MODE.md:7 heading "Allowed tools"',
	],
	["[[PLAN_MODE#Not a heading]]", "- [[PLAN_MODE#Not a heading]]: no such heading in docs/spec/PLAN_MODE.md"],
	["[[RateLimiter]]", "- [[RateLimiter]]: src/limiter.ts:2 exports RateLimiter"],
	["[[CACHING]]", "- [[CACHING]]: ambiguous; it may be any of docs/arch/CACHING.md docs/spec/CACHING.md"],
	["[[arch/CACHING]]", "- [[arch/CACHING]]: docs/arch/CACHING.md"],
	["[[로그인#속도 제한]]을 고쳐", '- [[로그인#속도 제한]]: docs/로그인.md:3 heading "속도 제한"'],
	["[[resume]] [[обзор]]", '- [[resume]]: docs/Résumé.md\n- [[обзор]]: docs/Résumé.md:1 heading "Обзор"'],
	["[[hidden]] [[ROADMAP]] [[.env]]", "- [[hidden]]: no match\n- [[ROADMAP]]: no match\n- [[.env]]: no match"],
	["PLAN_MODE를 고쳐", "- PLAN_MODE: docs/spec/PLAN_MODE.md"],
	["see PLAN_MDOE", "- PLAN_MDOE: no exact match; the nearest is docs/spec/PLAN_MODE.md"],
	["docs/로그인.md를 봐", "- docs/로그인.md: docs/로그인.md"],
	["fix src/limitr.ts.", "- src/limitr.ts: no exact match; the nearest is src/limiter.ts"],
	["look in src/auth/", "- src/auth/: src/auth/"],
	["what's in “allowed tools”?", '- allowed tools: docs/spec/PLAN_MODE.md:7 heading "Allowed tools"'],
	["call refresh_token", "- refresh_token: src/auth/session.py:1 exports refresh_token"],
	['Update the README and/or the "docs", e.g. the limiter, if [[ -f x ]] at https://example.com/src/limiter.ts', ""],
])("%s", async (request, expected) => {
	expect(await expand(request)).toBe(expected);
});

it("follows natural hints only when asked, and lets settings change the common words", async () => {
	expect(await expand("PLAN_MODE", {}, false)).toBe("");
	expect(await expand("PLAN_MODE README", { commonWords: ["plan mode"], uncommonWords: ["readme"] })).toBe(
		"- README: README.md",
	);
});

it("is bounded", async () => {
	expect(await expand("[[layout]]")).toMatch(/pages\/4\/layout.tsx and 4 more$/);
	const many = Array.from({ length: 500 }, (_, n) => `[[nothing${n}]]`).join(" ");
	expect((await expand(many)).split("\n")).toHaveLength(12);
});
