#!/usr/bin/env node
import { existsSync } from "node:fs";
import module from "node:module";

module.enableCompileCache?.();
// `pi install` builds nothing; there, Node runs the TypeScript source itself.
const built = new URL("../dist/cli/main.js", import.meta.url);
await import(existsSync(built) ? built.href : "../src/cli/main.ts");
