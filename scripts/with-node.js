// Runs a script on a Node that Pi supports, with the dependencies installed. Plain JavaScript, for any Node.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

function run(file, args, options) {
	const { status } = spawnSync(file, args, { stdio: "inherit", cwd: root, ...options });
	if (status !== 0) process.exit(status ?? 1);
}

function supportedNode() {
	const [major, minor] = process.versions.node.split(".").map(Number);
	if (major > 22 || (major === 22 && minor >= 19)) return process.execPath;
	const prefix = path.join(root, ".node");
	const node = path.join(prefix, "bin", "node");
	if (existsSync(node)) return node;
	if (spawnSync("micromamba", ["--version"]).error) {
		console.error(`Pi needs Node 22.19 or later and this is ${process.version}: install a newer Node, or micromamba.`);
		process.exit(1);
	}
	console.error(`Pi needs a newer Node than ${process.version}; installing Node 24 into .node/`);
	run("micromamba", ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", "nodejs=24"]);
	return node;
}

const modified = (file) => statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

const node = supportedNode();
process.env.PATH = path.dirname(node) + path.delimiter + process.env.PATH;
if (!modified("node_modules/vitest") || modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
	run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], { shell: process.platform === "win32" });
}
run(node, process.argv.slice(2), { cwd: process.cwd() });
