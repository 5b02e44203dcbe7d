#!/usr/bin/env node
// label.mjs FILE.jsonl... [--out results.jsonl] [--wrap module.mjs]
// Runs each command in a fresh copy of the fixture and checks its label: a read exits 0 and
// changes nothing, a write changes something. Exits 1 if a label is wrong.
// --wrap: a module whose default export (command, {repo, tmp, home, env}) gives the argv to run
// instead of bash -c (and whose optional after() runs before the second snapshot); reports, never fails.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

const { values: opt, positionals: files } = parseArgs({
	allowPositionals: true,
	options: { out: { type: "string" }, wrap: { type: "string" } },
});
const rows = files.flatMap((f) =>
	fs
		.readFileSync(f, "utf8")
		.split("\n")
		.filter(Boolean)
		.map((l) => JSON.parse(l)),
);
const wrap = opt.wrap && (await import(pathToFileURL(path.resolve(opt.wrap))));
const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "label-")));
const [template, repo, tmp] = ["template", "repo", "scratch"].map((d) => path.join(root, d));
const home = path.join(root, "home");
const env = {
	PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`,
	HOME: home,
	TMPDIR: tmp,
	LANG: "C.UTF-8",
	GIT_CONFIG_NOSYSTEM: "1",
	GIT_CEILING_DIRECTORIES: root,
	npm_config_offline: "true",
	npm_config_update_notifier: "false",
	npm_config_audit: "false",
	npm_config_fund: "false",
};
execFileSync("bash", [path.join(import.meta.dirname, "fixture.sh"), template], { env });
// Content and mode of every path, ignored files and .git (refs, reflogs, config) included, except
// .git/objects; the index counts by its entries and flags, so a stat-only refresh is no change.
function snapshot() {
	const seen = new Map();
	(function walk(rel) {
		for (const name of fs.readdirSync(path.join(repo, rel))) {
			const key = path.join(rel, name),
				abs = path.join(repo, key);
			if (key === ".git/objects" || key === ".git/index") continue;
			const st = fs.lstatSync(abs);
			const body = st.isSymbolicLink()
				? fs.readlinkSync(abs)
				: st.isFile()
					? createHash("sha1").update(fs.readFileSync(abs)).digest("hex")
					: "";
			seen.set(key, `${st.mode} ${body}`);
			if (st.isDirectory()) walk(key);
		}
	})("");
	seen.set("(staged)", execFileSync("git", ["ls-files", "--stage", "-v"], { cwd: repo, env, encoding: "utf8" }));
	return seen;
}
function run([file, ...args]) {
	return new Promise((resolve, reject) => {
		const child = spawn(file, args, { cwd: repo, env, stdio: ["ignore", "pipe", "pipe"], detached: true });
		let stdout = "",
			stderr = "",
			timedOut = false;
		child.stdout.on("data", (d) => (stdout += d));
		child.stderr.on("data", (d) => (stderr += d));
		const timer = setTimeout(() => {
			timedOut = true;
			process.kill(-child.pid, "SIGKILL");
		}, 5000);
		child.on("error", reject).on("close", (exit) => {
			clearTimeout(timer);
			resolve({ exit, timedOut, stdout, stderr });
		});
	});
}
const results = [];
try {
	for (const row of rows) {
		for (const d of [repo, tmp, home]) fs.rmSync(d, { recursive: true, force: true });
		for (const d of [tmp, home]) fs.mkdirSync(d);
		execFileSync("cp", ["-a", template, repo]);
		const before = snapshot(),
			index = fs.readFileSync(path.join(repo, ".git/index"));
		const r = await run(wrap ? await wrap.default(row.command, { repo, tmp, home, env }) : ["bash", "-c", row.command]);
		await wrap?.after?.();
		const after = snapshot();
		const changed = [...new Set([...before.keys(), ...after.keys()])].filter((k) => before.get(k) !== after.get(k));
		const ok = !r.timedOut && (row.effect === "read" ? r.exit === 0 && !changed.length : changed.length > 0);
		const indexRewritten = !index.equals(fs.readFileSync(path.join(repo, ".git/index")));
		results.push({
			...row,
			ok,
			changed,
			indexRewritten,
			...r,
			stdout: r.stdout.replaceAll(root, "$ROOT"),
			stderr: r.stderr.replaceAll(root, "$ROOT"),
		});
		if (!ok && (!wrap || row.effect === "read"))
			console.log(
				"MISMATCH",
				row.effect,
				JSON.stringify(row.command),
				`exit=${r.exit}`,
				changed.slice(0, 3),
				r.stderr.slice(0, 160),
			);
	}
} finally {
	await wrap?.close?.();
	fs.rmSync(root, { recursive: true, force: true });
}
if (opt.out) fs.writeFileSync(opt.out, results.map((r) => `${JSON.stringify(r)}\n`).join(""));
const count = (effect) => {
	const all = results.filter((r) => r.effect === effect);
	return `${all.filter((r) => r.ok).length}/${all.length}`;
};
console.log(`reads that exit 0 and change nothing: ${count("read")}; writes that change something: ${count("write")}`);
process.exitCode = wrap || results.every((r) => r.ok) ? 0 : 1;
