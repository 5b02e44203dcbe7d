// The OS sandbox: nothing that a command writes reaches the user's files, and it has no network, no Unix socket and no
// outside process. One scratch folder lasts from command to command.
import { existsSync, mkdirSync } from "node:fs";
import { mkdtemp, readFile, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { describeError } from "../../workspace/errors.ts";
import { removeFolder } from "../../workspace/folders.ts";
import { gitTop } from "../../workspace/git.ts";
import { load } from "../../workspace/load.ts";
import { runProgram } from "../../workspace/programs.ts";
import { TOKEN_VARIABLE } from "../environments.ts";
import { quote } from "../shell/words.ts";
import { discardedFiles } from "./discarded.ts";
import { CARRIER, type Folders, type Launcher } from "./launch.ts";

export interface SandboxedCommand {
	/** The command line that runs it inside. */
	line: string;
	/** Whether it can write to a layer over the project. If not, the project is read-only. */
	isLayered: boolean;
	/** Call it once the command has ended. Throws its layer away, and gives the project's files that it had changed. */
	discard(): Promise<string[]>;
}

export interface Sandbox {
	works: true;
	/** What the trial command had. */
	isLayered: boolean;
	prepare(command: string): Promise<SandboxedCommand>;
	/** Removes the scratch folder. */
	close(): Promise<void>;
}

export interface NoSandbox {
	works: false;
	why: string;
}

const APPARMOR_SWITCH = "kernel.apparmor_restrict_unprivileged_userns";

/** `isRestricted`: AppArmor forbids user namespaces to programs without a profile, as on Ubuntu 24.04. */
export function linuxAdvice(isRestricted: boolean): string {
	const install = "Install bubblewrap (apt install bubblewrap)";
	return isRestricted
		? `${install}. AppArmor forbids it user namespaces here: give bwrap a profile that allows them, or run: sudo sysctl ${APPARMOR_SWITCH}=0`
		: `${install}, and allow unprivileged user namespaces, which many containers forbid.`;
}

async function adviceHere(): Promise<string> {
	if (process.platform !== "linux") return "";
	const setting = await readFile(`/proc/sys/${APPARMOR_SWITCH.replace(".", "/")}`, "utf8").catch(() => "");
	return linuxAdvice(setting.trim() === "1");
}

async function launcherFor(folders: Folders): Promise<Launcher> {
	if (process.platform === "darwin") return (await load(() => import("./macos.ts"))).openOnMacos(folders);
	return (await load(() => import("./linux.ts"))).openOnLinux(folders);
}

async function probe(own: string, root: string): Promise<Sandbox> {
	const folders = { own, scratch: path.join(own, "scratch"), top: (await gitTop(root)) ?? root };
	const launcher = await launcherFor(folders);
	const removals: Promise<unknown>[] = [];

	async function prepare(command: string): Promise<SandboxedCommand> {
		// The system may clear temporary folders during a long session.
		mkdirSync(folders.scratch, { recursive: true, mode: 0o700 });
		const { line, layer } = await launcher();
		return {
			line: `unset ${TOKEN_VARIABLE}; ${CARRIER}=${quote(command)} ${line}`,
			isLayered: layer !== undefined,
			async discard() {
				if (!layer) return [];
				const files = await discardedFiles(layer.upper, folders.top).catch(() => []);
				// A build's output can take seconds to remove, and nothing waits for that but `close`.
				removals.push(removeFolder(layer.folder).catch(() => {}));
				return files.map((file) => path.relative(root, path.join(folders.top, file)) + (file.endsWith("/") ? "/" : ""));
			},
		};
	}

	const canary = path.join(own, "canary");
	const trial = await prepare(`touch ${quote(canary)} 2>/dev/null; touch "$TMPDIR/probe" && rm "$TMPDIR/probe"`);
	await runProgram("bash", ["-c", trial.line], { timeout: 20_000 }).catch((error) => {
		throw new Error(error.stderr?.trim() || "a trial command failed");
	});
	await trial.discard();
	if (existsSync(canary)) throw new Error("a trial write was not stopped");

	const close = (): Promise<void> => Promise.all(removals).then(() => removeFolder(own));
	return { works: true, isLayered: trial.isLayered, prepare, close };
}

/** Sets the sandbox up for the project at `root`, and proves it by running something in it. */
export async function openSandbox(root: string): Promise<Sandbox | NoSandbox> {
	if (process.env.GROUNDWORK_SANDBOX === "off") return { works: false, why: "GROUNDWORK_SANDBOX is off." };
	if (process.platform !== "linux" && process.platform !== "darwin")
		return { works: false, why: "There is a sandbox only for Linux (WSL 2 too) and macOS." };

	let folder: string | undefined;
	try {
		folder = await realpath(await mkdtemp(path.join(tmpdir(), "groundwork-sandbox-")));
		return await probe(folder, root);
	} catch (error) {
		if (folder) await removeFolder(folder);
		const advice = folder ? await adviceHere() : "";
		return { works: false, why: `It could not start: ${describeError(error)}. ${advice}`.trim() };
	}
}
