// Builds dist/ for the command and the library. Pi loads the extension from src/ and installs no dev tools,
// so a missing compiler is not an error.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const compiler = "node_modules/typescript/bin/tsc";
if (existsSync(compiler)) {
	rmSync("dist", { recursive: true, force: true });
	execFileSync(process.execPath, [compiler, "--noCheck"], { stdio: "inherit" });
}
