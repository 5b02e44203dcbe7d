import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { createProject, type Project, scratchFolder } from "../../harness/project.ts";
import { findImpact } from "../../src/project/impact/impact.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";

async function reasons(project: Project, ...files: string[]) {
	const { related } = await findImpact(await project.workspace(), files);
	return Object.fromEntries(related.map((each) => [each.path, each.reasons.join("; ")]));
}

let edits = 0;
function change(project: Project, ...files: string[]) {
	for (const file of files) project.write({ [file]: `${++edits}\n` });
	project.commit();
}

describe("imports", () => {
	it("are followed both ways in TypeScript, through aliases and workspaces", async () => {
		const project = createProject({
			"tsconfig.base.json": '\uFEFF{ // shared\r\n"compilerOptions": {"paths": {"@/*": ["./libs/core/src/*"],},},}',
			"app/tsconfig.json": '{"extends": "../tsconfig.base"}',
			"app/package.json": '{"imports": {"#rate": {"node": "../libs/core/src/rate.js"}}}',
			"app/alias.tsx": 'import {\r\n\trate,\r\n} from "@/rate";',
			"app/hash.js": 'const { rate } = await import("#rate");',
			"app/package-user.ts": 'export * from "@acme/core/limits";',
			"app/commented.ts": '// import { rate } from "@/rate";',
			"libs/core/package.json": '{"name": "@acme/core", "exports": {"./limits": {"import": "./dist/rate.js"}}}',
			"libs/core/src/rate.ts": 'import "./clock/index.js";\nimport x from "react";',
			"libs/core/src/clock/index.ts": "",
			"libs/core/src/old.cjs": 'require("./rate")',
			"broken/package.json": "{",
			"loop/tsconfig.json": '{"extends": "./tsconfig.json"}',
		});
		expect(await reasons(project, "libs/core/src/rate.ts")).toEqual({
			"app/alias.tsx": "imports it",
			"app/hash.js": "imports it",
			"app/package-user.ts": "imports it",
			"libs/core/src/old.cjs": "imports it",
			"libs/core/src/clock/index.ts": "imported by it",
		});
	});

	it.each([
		["a.go", 'package main\nimport (\n\t"fmt" // prints (a lot)\n\t"m/b"\n)\n', "b/b.go"],
		["b/methods.go", "package b\nfunc (d *DB) Query() {}\n", "b/b.go"],
		["p/a.py", "from . import (  # noqa (F401)\n    b,\n)\n", "p/b.py"],
		["src/a.rs", "use crate::{\n    c::X, // it's needed\n    b::Y,\n};\n", "src/b.rs"],
		["src/main.rs", "#[cfg(test)] mod b;\n", "src/b.rs"],
		["a.js", 'import(/* webpackChunkName: "x" */ "./web.js");', "web.js"],
		["a.js", 'new Worker(new URL("./web.js", import.meta.url));', "web.js"],
	])("are found in %s among comments and attributes", async (file, text, target) => {
		const others = { "go.mod": "module m\n", "b/b.go": "package b\ntype DB struct{}\n", "p/__init__.py": "" };
		const project = createProject({ ...others, "src/lib.rs": "", [target]: others[target] ?? "", [file]: text });
		expect((await reasons(project, target))[file]).toContain("imports it");
	});

	it("are followed in Python", async () => {
		const project = createProject({
			"src/shop/__init__.py": "",
			"src/shop/cart.py": "from .money import Price\nimport os, json\n",
			"src/shop/money.py": "",
			"src/shop/json.py": "",
			"src/shop/web/__init__.py": "",
			"src/shop/web/views.py": "from .. import (\n    cart,  # the cart\n)\n",
			"scripts/seed.py": "def main():\n    import shop.cart as c\n",
			"tests/test_cart.py": "from shop.cart import Cart\n",
		});
		expect(await reasons(project, "src/shop/cart.py")).toEqual({
			"tests/test_cart.py": "tests it; imports it",
			"src/shop/web/views.py": "imports it",
			"scripts/seed.py": "imports it",
			"src/shop/money.py": "imported by it",
		});
	});

	it("lead to the Go files that define what is used", async () => {
		const project = createProject({
			"go.mod": "module example.com/shop\n",
			"cart/cart.go": "package cart\nfunc New() { roundUp(1) }\n",
			"cart/round.go": "package cart\nfunc roundUp(n int) {}\n",
			"cart/other.go": "package cart\nconst (\n\tLimit = 1\n)\n",
			"cart/cart_test.go": "package cart\n",
			"main.go": 'package main\nimport (\n\t"fmt"\n\tc "example.com/shop/cart"\n)\nfunc main() { c.New() }\n',
			"plugin/plugin.go": 'package plugin\nimport _ "example.com/shop/cart"\n',
			"limit/limit.go": 'package limit\nimport "example.com/shop/cart"\nvar x = cart.Limit\n',
		});
		expect(await reasons(project, "cart/cart.go")).toEqual({
			"cart/cart_test.go": "tests it",
			"main.go": "imports it",
			"plugin/plugin.go": "imports it",
			"cart/round.go": "imported by it",
		});
	});

	it("are followed through Rust's modules and crates", async () => {
		const project = createProject({
			"core/Cargo.toml": '[package]\nauthors = ["A"]\nname = "shop-core"\n',
			"core/src/lib.rs": "pub mod cart;\nmod money;\nmod web;\n",
			"core/src/cart.rs": "use crate::{money::{Price, Tax as T}};\nmod tests {\n    use super::*;\n}\n",
			"core/src/money/mod.rs": "",
			"core/src/web.rs": "fn f() { super::cart::total(); }",
			"cli/src/main.rs": "use shop_core::cart::Cart;\n",
		});
		expect(await reasons(project, "core/src/cart.rs")).toEqual({
			"core/src/lib.rs": "imports it",
			"core/src/web.rs": "imports it",
			"cli/src/main.rs": "imports it",
			"core/src/money/mod.rs": "imported by it",
		});
	});

	it("still lead to a file that was deleted", async () => {
		const project = createProject({ "a.ts": "", "b.ts": 'import "./a"' });
		fs.rmSync(project.path("a.ts"));
		expect(await reasons(project, "a.ts")).toEqual({ "b.ts": "imports it" });
	});
});

it("finds docs and the nearest namesakes without git, and nothing ignored, secret or in a plan", async () => {
	const project = createProject(
		{
			".gitignore": "notes/",
			"web/auth/log in.rb": "",
			"web/auth/log in_spec.rb": "",
			"admin/log in.rb": "",
			"admin/log in_spec.rb": "",
			"docs/LINK.md": "See [it](../web/auth/log%20in.rb#L3).",
			"docs/NAME.md": "Edit `auth/log in.rb`.",
			"docs/VAGUE.md": "Edit `log in.rb`.",
			"docs/SPEC.md": '```json dotdotgod\n{"implementedBy": ["web/auth/log in.rb"]}\n```\n',
			"docs/plan/x/README.md": "`web/auth/log in.rb`",
			"notes/mine.md": "`web/auth/log in.rb`",
			"web/auth/log in.key": "",
		},
		{ git: false },
	);
	const found = await reasons(project, "web/auth/log in.rb");
	expect(found).toEqual({
		"docs/SPEC.md": "lists it under implementedBy",
		"web/auth/log in_spec.rb": "tests it",
		"docs/LINK.md": "mentions it",
		"docs/NAME.md": "mentions it",
	});
	expect(await reasons(project, "docs/SPEC.md")).toEqual({ "web/auth/log in.rb": "listed by it under implementedBy" });
});

it("ranks every file that a change can break above one that it only imports, however alike that is", async () => {
	const text = "export const parseInvoiceTotal = (invoiceLines) => roundCents(invoiceLines);";
	const users = Array.from({ length: 12 }, (_, n) => [`examples/user${n}.ts`, 'import "../src/invoice/total.ts";']);
	const project = createProject({
		"src/invoice/total.ts": `import "./total-rules.ts";\n${text}`,
		"src/invoice/total-rules.ts": text,
		...Object.fromEntries(users),
	});
	const ranked = Object.keys(await reasons(project, "src/invoice/total.ts"));
	expect(ranked.indexOf("src/invoice/total-rules.ts")).toBe(12);
});

it("relates what a spec lists together", async () => {
	const block =
		'```json dotdotgod\n{"implementedBy": ["a.c"], "verifiedBy": ["checks/e2e.sh"], "relatedDocs": ["B.md"]}\n```';
	const project = createProject({ "SPEC.md": block, "a.c": "", "checks/e2e.sh": "", "B.md": "" });
	expect(await reasons(project, "a.c")).toEqual({
		"SPEC.md": "lists it under implementedBy",
		"checks/e2e.sh": "listed with it in SPEC.md",
		"B.md": "listed with it in SPEC.md",
	});
});

describe("history", () => {
	it("ranks by shared commits, follows moves, and forgets what a reset drops", async () => {
		const project = createProject({ "old/a.c": "", "often.sql": "", "once.c": "", "never.c": "" });
		for (let times = 0; times < 3; times++) change(project, "old/a.c", "often.sql");
		fs.rmSync(project.path("old"), { recursive: true });
		change(project, "new/a.c");
		change(project, "new/a.c", "once.c", "yarn.lock");
		expect(Object.entries(await reasons(project, "new/a.c"))).toEqual([
			["often.sql", "changed with it in 3 of 5 commits"],
			["once.c", "changed with it in 1 of 5 commits"],
		]);
		project.git("reset", "-q", "--hard", "HEAD~1");
		expect(Object.keys(await reasons(project, "new/a.c"))).toEqual(["often.sql"]);
	});

	it("works from a subfolder, in a shallow clone once deepened, and with no commits", async () => {
		const project = createProject({ "app/a.c": "", "app/b.c": "", "top.c": "" });
		change(project, "app/a.c", "app/b.c", "top.c");
		await project.workspace();
		const related = async (root: string, file: string) =>
			(await findImpact(await openWorkspace(root), [file])).related.map((each) => each.path).sort();
		expect(await related(project.path("app"), "a.c")).toEqual(["b.c"]);

		const clone = path.join(scratchFolder(), "clone");
		project.git("clone", "-q", "--depth=1", `file://${project.root}`, clone);
		expect(await related(clone, "top.c")).toEqual([]);
		project.git("-C", clone, "fetch", "-q", "--unshallow");
		expect(await related(clone, "top.c")).toEqual(["app/a.c", "app/b.c"]);

		const unborn = createProject({ "a.c": "", "a.h": "" }, { git: false });
		unborn.git("init", "-q");
		expect(await reasons(unborn, "a.c")).toEqual({ "a.h": "named like it" });
	});
});

it("sees each edit, and says what it could not look up", async () => {
	const project = createProject({ "src/limiter.ts": "", "b.ts": "", ".env": "" });
	expect(await reasons(project, "src/limiter.ts")).toEqual({});
	project.write({ "b.ts": 'import "./src/limiter"' });
	expect(await reasons(project, "src")).toEqual({ "b.ts": "imports it" });
	expect(await reasons(project, "src/limiter.ts", "b.ts")).toEqual({});
	const { skipped } = await findImpact(await project.workspace(), ["../x.ts", ".env", "src/limitr.ts"]);
	expect(skipped.map(({ reason }) => reason)).toEqual([
		"outside the project",
		"ignored by git, secret or an empty folder",
		"no such file; the nearest is src/limiter.ts",
	]);
});
