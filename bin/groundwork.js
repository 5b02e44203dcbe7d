#!/usr/bin/env node
// Importing a built-in module as ESM loads all of its lazy parts, which costs more than the whole command.
const { createRequire, enableCompileCache } = process.getBuiltinModule("node:module");
const { existsSync } = process.getBuiltinModule("node:fs");

enableCompileCache?.();
const bundle = "../dist/bundle/cli.cjs";
// `pi install` builds nothing; there, Node runs the TypeScript source itself.
if (existsSync(new URL(bundle, import.meta.url))) createRequire(import.meta.url)(bundle);
else await import("../src/cli/main.ts");
