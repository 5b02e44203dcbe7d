// What can be tested of Windows without one.
import { homedir } from "node:os";
import path from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolder, writeFiles } from "../../harness/project.ts";
import { shellOf } from "../../src/checkout/shell.ts";
import { resolvePath, shellPath } from "../../src/workspace/paths.ts";
import { pretendToBe } from "./pretend.ts";

afterEach(() => vi.unstubAllEnvs());

test.each([
	["src/a.ts", "C:\\work\\src\\a.ts"],
	["docs\\plan\\..\\..\\a.ts", "C:\\work\\a.ts"],
	["/d/other/a.ts", "D:\\other\\a.ts"],
	["/mnt/d/a.ts", "D:\\a.ts"],
	["/cygdrive/d", "D:\\"],
	["/docs/a.ts", "C:\\docs\\a.ts"],
	["/d/mixed\\a.ts", "C:\\d\\mixed\\a.ts"],
	["//d/share/a.ts", "\\\\d\\share\\a.ts"],
	["file:///D:/a%20b.ts", "D:\\a b.ts"],
	["~\\a.ts", path.win32.resolve("C:\\", homedir(), "a.ts")],
	["~a.ts", "C:\\work\\~a.ts"],
])("%s leads where it does for Pi's tools", (given, resolved) => {
	expect(resolvePath("C:\\work", given, path.win32)).toBe(resolved);
});

test("a drive is an ordinary folder on other systems", () => {
	expect(resolvePath("/work", "/d/a.ts", path.posix)).toBe("/d/a.ts");
});

test("a folder for bash's PATH has no colon", () => {
	expect(shellPath("C:\\Program Files\\bin")).toBe("/c/Program Files/bin");
	expect(shellPath("/opt/a\\b")).toBe("/opt/a\\b");
});

test.each([
	["in its usual place", "Programs/Git/bin/bash.exe"],
	["beside the git on the PATH", "scoop/git/bin/bash.exe"],
])("outside Pi, checks run in Git's bash %s, and not in WSL's", (_name, bash) => {
	const disk = scratchFolder();
	writeFiles(disk, { [bash]: "", "System32/bash.exe": "", "scoop/git/cmd/git.exe": "" });
	vi.stubEnv("ProgramFiles", path.join(disk, "Programs"));
	vi.stubEnv("PATH", ["System32", "scoop/git/cmd"].map((folder) => path.join(disk, folder)).join(path.delimiter));
	pretendToBe("win32");
	expect(shellOf({}).program).toBe(path.join(disk, bash));
});
