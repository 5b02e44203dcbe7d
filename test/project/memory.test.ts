import { expect, it } from "vitest";
import { createProject } from "../../harness/project.ts";
import { loadMemory } from "../../src/project/memory.ts";

it("maps instructions, docs and active plans, and quotes what a focus is about", async () => {
	const project = createProject({
		".gitignore": "docs/PRIVATE.md",
		"AGENTS.md": "Use tabs.",
		"docs/PRIVATE.md": "# Private\nRate limits are a hoax.",
		"docs/spec/LOGIN.md": "# Login\nPasswords are hashed.\n\n## Rate limiting\nFive tries a minute.\n",
		"docs/spec/KOREAN.md": "# 인증\n로그인은 분당 다섯 번까지 됩니다.\n",
		"docs/plan/speed/README.md": "# Plan: Speed\n## Plan:\n1. [x] A\n2. [ ] B\n",
		"docs/archive/plan/old/README.md": "# Plan: Old\n## Plan:\n1. [x] A\n",
	});
	const workspace = await project.workspace();
	const memory = await loadMemory(workspace, { focus: "the rate limits" });
	expect(memory).toContain("> Use tabs.");
	expect(memory).toContain("- docs/spec/LOGIN.md: Login");
	expect(memory).toContain("- docs/plan/speed/README.md: Speed (1/2 steps done)");
	expect(memory).toContain("docs/spec/LOGIN.md:4\n> ## Rate limiting\n> Five tries a minute.");
	expect(memory).not.toMatch(/private|hoax|hashed|old/i);
	expect(await loadMemory(workspace, { focus: "are kubernetes operators a thing" })).toContain("No other doc speaks");
	expect(await loadMemory(workspace, { focus: "로그인" })).toContain("다섯 번");
});

it("stays bounded, however much there is", async () => {
	const long = `# Cache\n${"The cache holds things.\n".repeat(500)}`;
	const docs = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`docs/DOC_${n}.md`, long]));
	const project = createProject({ ...docs, "AGENTS.md": "x".repeat(50_000), "docs/README.md": long }, { git: false });
	const memory = await loadMemory(await project.workspace(), { focus: "cache" });
	expect(memory.length).toBeLessThan(12_500);
	expect(memory).toMatch(/\(\d+ more lines\)/);
});
