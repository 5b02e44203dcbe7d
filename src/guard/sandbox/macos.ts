// The sandbox on macOS: a Seatbelt profile, which the library builds. Nothing can be layered there, so the project is
// read-only and the caches are moved. This uses the library's wrapper and not its manager, a singleton that other
// extensions may have configured, and that starts proxies which a sandbox with no network has no use for.
import path from "node:path";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { type Folders, innerScript, type Launcher } from "./launch.ts";
import { variablesFor } from "./variables.ts";

const DEVICES = ["stdout", "stderr", "null", "tty", "fd", "dtracehelper", "autofs_nowait"].map(
	(name) => `/dev/${name}`,
);

/**
 * Apple's bash 3.2 ignores `TMPDIR` for a here-document. It makes `sh-thd-<number>` in `/var/tmp`, if it may write to that
 * folder, and else in the project. The brackets make a pattern, which matches the folder and nothing in it.
 */
const HERE_DOCUMENTS = ["/private/var/tm[p]", "/private/var/tmp/sh-thd*"];

export function openOnMacos({ scratch }: Folders): Launcher {
	// Apple's git, python3 and compilers are all started by `xcrun`, which keeps a cache.
	const variables = {
		...variablesFor(scratch, { project: false, home: false }),
		xcrun_db: path.join(scratch, ".xcrun"),
	};
	const line = wrapCommandWithSandboxMacOS({
		command: innerScript(variables),
		needsNetworkRestriction: true,
		allowUnixSockets: [scratch],
		readConfig: undefined,
		writeConfig: { allowOnly: [scratch, ...DEVICES, ...HERE_DOCUMENTS], denyWithinAllow: [] },
	});
	return async () => ({ line });
}
