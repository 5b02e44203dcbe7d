// Makes this process fail at one stage of its work. A stage is the first or the second call, from each line of our
// source, that changes a file or starts a program. `kill` is a real SIGKILL. `full` simulates a disk that is full from
// then on, until a file is removed.
import childProcess from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const WRITES = ["writeFileSync", "appendFileSync", "writeSync", "symlinkSync", "mkdirSync"];
const OTHERS = ["renameSync", "rmSync", "rmdirSync", "chmodSync"];
const WRITING_GIT = /^(update-index|update-ref|read-tree|write-tree|commit-tree|unpack-objects)$/;

export function failAt(stage, fault) {
	const calls = new Map();
	let stages = 0;
	let isFull = false;

	function arrive() {
		const place = new Error().stack.split("\n").filter((line) => /\/src\/(?!workspace)/.test(line))[0];
		if (!place) return;
		calls.set(place, (calls.get(place) ?? 0) + 1);
		if (calls.get(place) > 2 || ++stages !== stage) return;
		if (fault === "kill") process.kill(process.pid, "SIGKILL");
		isFull = true;
	}
	const noSpace = () => Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
	const patch = (owner, name, before) => {
		const real = owner[name];
		owner[name] = Object.assign((...args) => before(real, args) ?? real(...args), real);
	};

	for (const name of WRITES)
		patch(fs, name, (real, [target, ...rest]) => {
			if (target === 1 || (name === "mkdirSync" && fs.existsSync(target))) return;
			arrive();
			if (isFull && name === "writeFileSync") real(target, "", rest[1]);
			if (isFull) throw noSpace();
		});
	patch(fs.promises, "writeFile", () => {
		arrive();
		return isFull ? Promise.reject(noSpace()) : undefined;
	});
	for (const name of OTHERS)
		patch(fs, name, (_real, [target]) => {
			if (fault === "kill") arrive();
			if (name === "rmSync" && fs.lstatSync(target, { throwIfNoEntry: false })?.size) isFull = false;
		});
	patch(fs.promises, "rm", () => (fault === "kill" ? arrive() : undefined));
	patch(childProcess, "execFile", (real, [program, args, ...rest]) => {
		if (program !== "git" || !args.some((arg) => WRITING_GIT.test(arg))) return undefined;
		arrive();
		return isFull ? real("sh", ["-c", "echo 'fatal: No space left on device' >&2; exit 128"], ...rest) : undefined;
	});
	Error.stackTraceLimit = 30;
	syncBuiltinESMExports();
	return () => stages >= stage;
}
