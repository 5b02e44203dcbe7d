import fs from "node:fs";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { createProject, scratchFolder } from "../../harness/project.ts";
import { openIndex } from "../../src/project/project-index.ts";

/** Each file's possible contents. Any file may also be absent. */
const VERSIONS = {
	"tsconfig.json": ['{"compilerOptions": {"paths": {"alias": ["lib/real.ts"]}}}', "{}"],
	"use.ts": ['import "alias"; import "./lib"; import "./lib/real.js";'],
	"lib/real.ts": [""],
	"lib/index.ts": [""],
	"lib.ts": [""],
	"go.mod": ["module shop\n"],
	"cmd.go": ['import "shop/cart"\nvar x = cart.Total\n'],
	"cart/a.go": ["func Total() {}\n", "func Other() { round() }\n"],
	"cart/b.go": ["func Total() {}\nfunc round() {}\n", ""],
	"pkg/__init__.py": [""],
	"pkg/money.py": [""],
	"pkg/user.py": ["from . import money\nimport money\n"],
	"src/lib.rs": ["mod web;"],
	"src/web.rs": ["use crate::tax::Rate;"],
	"src/tax.rs": [""],
	"DOC.md": ["`real.ts`, [x](pkg) and [[GUIDE]]"],
	"pkg/README.md": [""],
	"other/real.ts": [""],
	"docs/GUIDE.md": [""],
};

it("is the same after any series of changes as when built from nothing", async () => {
	const project = createProject(Object.fromEntries(Object.entries(VERSIONS).map(([file, [text]]) => [file, text])), {
		git: false,
	});
	const workspace = await project.workspace();
	const linksIn = async (store: string) =>
		Object.fromEntries(
			[...(await openIndex({ ...workspace, store })).files].map(([file, { links }]) => [file, links.toSorted()]),
		);
	const change = fc.tuple(fc.constantFrom(...Object.keys(VERSIONS)), fc.nat(2));
	const property = fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 3 }), async (changes) => {
		await linksIn(workspace.store);
		for (const [file, version] of changes) {
			if (version) project.write({ [file]: VERSIONS[file][version - 1] ?? VERSIONS[file][0] });
			else fs.rmSync(project.path(file), { force: true });
		}
		expect(await linksIn(workspace.store)).toEqual(await linksIn(scratchFolder()));
	});
	await fc.assert(property, { seed: 6, numRuns: 60, endOnFailure: true });
});
