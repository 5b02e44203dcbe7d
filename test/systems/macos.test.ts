// What can be tested of macOS without one. `sandbox-exec` is a stand-in that keeps its profile and enforces nothing.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { scratchEnv, scratchFolder } from "../../harness/project.ts";
import { CARRIER } from "../../src/guard/sandbox/launch.ts";
import { openOnMacos } from "../../src/guard/sandbox/macos.ts";
import { isAlive, markProcess } from "../../src/workspace/processes.ts";
import { pretendToBe } from "./pretend.ts";

async function launch(command) {
	const own = scratchFolder();
	const scratch = path.join(own, "l'été scratch");
	const standIn = path.join(own, "sandbox-exec");
	fs.mkdirSync(scratch);
	fs.writeFileSync(standIn, `#!/bin/sh\nprintf %s "$2" > "$0.profile"; shift 2; exec "$@"\n`, { mode: 0o755 });

	const { line } = await openOnMacos({ own, scratch, top: own })();
	const env = { ...scratchEnv(own), [CARRIER]: command };
	const output = execFileSync("bash", ["-c", line.replace("/usr/bin/sandbox-exec", standIn)], { env }).toString();
	return { output, scratch, profile: fs.readFileSync(`${standIn}.profile`, "utf8") };
}

test("the library's command line gives the command our scratch folder, and its text unchanged", async () => {
	const { output, scratch } = await launch(`touch "$TMPDIR/probe"; echo "$TMPDIR" 'a!b' "$xcrun_db" "$GOCACHE"`);
	expect(output).toBe(`${scratch} a!b ${scratch}/.xcrun ${scratch}/.gocache\n`);
});

test("the profile allows writes only to the scratch folder, devices and bash's here-documents, and no network", async () => {
	const { profile, scratch } = await launch("true");
	const rules = profile.split(/\n(?=\()/);
	const writable = rules.filter((rule) => rule.startsWith("(allow file-write")).join("\n");
	const folders = [...writable.matchAll(/\((?:subpath|literal) "(.*)"\)/g)].map(([, folder]) => folder);
	const patterns = [...writable.matchAll(/\(regex (".*")\)/g)].map(([, text]) => new RegExp(JSON.parse(text)));
	const mayWrite = (file) => patterns.some((pattern) => pattern.test(file));

	expect(rules.some((rule) => rule.startsWith("(deny default"))).toBe(true);
	expect(folders).toEqual(expect.arrayContaining([scratch, "/dev/stdout", "/dev/stderr", "/dev/tty"]));
	expect(folders.filter((folder) => folder !== scratch && !folder.startsWith("/dev/"))).toEqual([]);
	expect(["", "/sh-thd-123", "/other"].map((name) => mayWrite(`/private/var/tmp${name}`))).toEqual([true, true, false]);
	for (const rule of rules.filter((each) => each.startsWith("(allow network"))) expect(rule).toContain(scratch);
});

test("a process that only has a dead one's pid is not taken for it, in any time zone", () => {
	pretendToBe("darwin");
	const mark = markProcess();
	const zone = process.env.TZ ?? "";
	onCleanUp(() => Object.assign(process.env, { TZ: zone }));
	process.env.TZ = "Asia/Tokyo";

	expect(mark.started).toMatch(/\d\d:\d\d:\d\d/);
	expect(isAlive(mark)).toBe(true);
	expect(isAlive({ ...mark, started: "Mon Jan  1 00:00:00 2001" })).toBe(false);
});
