import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { errorCode } from "./errors.ts";

/** The installed package: the folder that holds `src/` and, once built, `dist/`. */
export const PACKAGE_ROOT: string = fileURLToPath(new URL("../..", import.meta.url));

/** A drive as Git Bash, WSL and Cygwin spell it: `/c/`, `/mnt/c/` and `/cygdrive/c/`. */
const SHELL_DRIVE = /^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)(?!.*\\)/i;

/** An absolute path, resolved as Pi's file tools resolve theirs: `~`, `file://`, drives and `..`, but not links. */
export function resolvePath(cwd: string, given: string, system: typeof path = path): string {
	const windows = system.sep === "\\";
	if (given.startsWith("file://")) return system.resolve(fileURLToPath(given, { windows }));
	if (!windows) return system.resolve(cwd, given.replace(/^~(?=$|\/)/, homedir));

	const onDrive = given.replace(SHELL_DRIVE, (_, letter: string) => `${letter.toUpperCase()}:/`);
	return system.resolve(cwd, onDrive.replace(/^~(?=$|[\\/])/, homedir));
}

/** An absolute path as bash needs it in `PATH`, which it splits at colons: `C:\a\b` is `/c/a/b`. */
export function shellPath(file: string): string {
	return file.replace(/^([a-z]):(.*)/is, (_, drive, rest) => `/${drive.toLowerCase()}${rest.replaceAll("\\", "/")}`);
}

/** The folders on the PATH. */
export function pathFolders(): string[] {
	return process.env.PATH?.split(path.delimiter) ?? [];
}

/** Pi's agent folder. Pi exports this too, but importing Pi costs the command most of a second. */
export function agentFolder(): string {
	return resolvePath(process.cwd(), process.env.PI_CODING_AGENT_DIR || "~/.pi/agent");
}

/** Where a write to `file` would land: every link followed, dangling ones too. The file need not exist. */
export function realPath(file: string): string {
	try {
		return realpathSync.native(file);
	} catch (error) {
		if (errorCode(error) !== "ENOENT") throw error;
	}
	const parent = realPath(path.dirname(file));
	const isLink = lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
	if (!isLink) return path.join(parent, path.basename(file));
	// Not path.resolve, which would fold a `..` that follows another link.
	const target = readlinkSync(file);
	return realPath(path.isAbsolute(target) ? target : parent + path.sep + target);
}

/** Whether `file` lies strictly below `folder`. Compares text; resolve links first. */
export function isInside(folder: string, file: string): boolean {
	const relative = path.relative(folder, file);
	return relative !== "" && relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** A path as users and models see it: relative with forward slashes inside `root`, else absolute. */
export function displayPath(root: string, file: string): string {
	return isInside(root, file) ? path.relative(root, file).split(path.sep).join("/") : file;
}
