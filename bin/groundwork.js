#!/usr/bin/env node
// Importing a built-in module as ESM loads all of its lazy parts, which costs more than the whole command.
const builtin = async (name) => process.getBuiltinModule?.(name) ?? import(name);
const { createRequire, enableCompileCache } = await builtin("node:module");
const { existsSync } = await builtin("node:fs");
const beside = (file) => new URL(`../${file}`, import.meta.url);

if (Number.parseInt(process.versions.node, 10) < 22) {
	// In a checkout, the script behind `npm test` finds a newer Node or says what to install.
	if (existsSync(beside("scripts/with-node.js"))) {
		process.argv.splice(2, 0, process.argv[1]);
		await import("../scripts/with-node.js");
	} else {
		console.error(`groundwork needs Node 22.19 or later, and this is ${process.version}.`);
		process.exitCode = 1;
	}
} else if (existsSync(beside("dist/bundle/cli.cjs"))) {
	enableCompileCache();
	createRequire(import.meta.url)("../dist/bundle/cli.cjs");
} else {
	// `pi install` builds nothing; there, Node runs the TypeScript source itself.
	await import("../src/cli/main.ts");
}
