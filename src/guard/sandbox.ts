// The OS sandbox: a read-only file system, one scratch folder, and no network, Unix sockets or outside processes.
// It uses the library's wrappers, not its manager: that is a singleton which other extensions may have configured, and
// it starts proxies that a sandbox with no network has no use for.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { describeError } from "../workspace/errors.ts";
import { TOKEN_VARIABLE } from "./environments.ts";
import { quote } from "./shell/words.ts";

export interface Sandbox {
	works: true;
	/** A command line that runs `command` inside. */
	wrap(command: string): string;
	/** Removes the scratch folder. */
	close(): Promise<void>;
}

export interface NoSandbox {
	works: false;
	why: string;
}

const LINUX_ADVICE =
	"Install bubblewrap (apt install bubblewrap), and allow unprivileged user namespaces, which Ubuntu 24.04 and many containers forbid.";

/** The wrapper is built once, since that takes a search of the project. The command reaches it in this variable. */
const CARRIER = "GROUNDWORK_COMMAND";

async function buildWrapper(scratch: string): Promise<string> {
	const policy = {
		command: `eval "unset ${CARRIER}; $${CARRIER}"`,
		needsNetworkRestriction: true,
		readConfig: undefined,
		writeConfig: { allowOnly: [scratch], denyWithinAllow: [] },
		unsetEnvVars: [TOKEN_VARIABLE],
		setEnvVars: {
			TMPDIR: scratch,
			npm_config_cache: path.join(scratch, "npm"),
			npm_config_update_notifier: "false",
			GOCACHE: path.join(scratch, "go"),
		},
	};
	if (process.platform === "darwin") {
		const macos = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js");
		return macos.wrapCommandWithSandboxMacOS(policy);
	}
	const linux = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js");
	const { hasBwrap, hasSeccompApply } = linux.getLinuxDependencyStatus();
	if (!hasBwrap) throw new Error("bwrap was not found");
	if (!hasSeccompApply) throw new Error(`Unix sockets cannot be closed on ${process.arch}`);
	return linux.wrapCommandWithSandboxLinux(policy);
}

async function probe(folder: string): Promise<Sandbox> {
	const scratch = path.join(folder, "scratch");
	await mkdir(scratch);
	const wrapper = await buildWrapper(scratch);
	const wrap = (command: string): string => {
		// The system may clear temporary folders during a long session.
		mkdirSync(scratch, { recursive: true, mode: 0o700 });
		return `${CARRIER}=${quote(command)} ${wrapper}`;
	};
	const canary = path.join(folder, "canary");
	const trial = `touch ${quote(canary)} 2>/dev/null; touch "$TMPDIR/probe" && rm "$TMPDIR/probe"`;
	await promisify(execFile)("bash", ["-c", wrap(trial)], { timeout: 20_000 }).catch((error) => {
		throw new Error(error.stderr?.trim() || "a trial command failed");
	});
	if (existsSync(canary)) throw new Error("a trial write was not stopped");
	return { works: true, wrap, close: () => rm(folder, { recursive: true, force: true }) };
}

/** Sets the sandbox up and proves it by running something in it. */
export async function openSandbox(): Promise<Sandbox | NoSandbox> {
	if (process.env.GROUNDWORK_SANDBOX === "off") return { works: false, why: "GROUNDWORK_SANDBOX is off." };
	if (process.platform !== "linux" && process.platform !== "darwin")
		return { works: false, why: "There is a sandbox only for Linux (WSL 2 too) and macOS." };
	let folder: string | undefined;
	try {
		folder = await realpath(await mkdtemp(path.join(tmpdir(), "groundwork-sandbox-")));
		return await probe(folder);
	} catch (error) {
		if (folder) await rm(folder, { recursive: true, force: true });
		const advice = folder && process.platform === "linux" ? ` ${LINUX_ADVICE}` : "";
		return { works: false, why: `It could not start: ${describeError(error)}.${advice}` };
	}
}
