// Keeps an unattended agent's tools in its checkout. In a private copy they see what its checks see.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Place } from "../checkout/check.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { maskForAgent } from "../checkout/masking.ts";
import { quote } from "../guard/shell/words.ts";
import { writtenPath } from "../run/replies.ts";
import { isInside, realPath, resolvePath } from "../workspace/paths.ts";

/**
 * Pi gives each command a process group of its own, which would outlive us, as a server that it has started does. This
 * waits in another group, and ends that one with us: even after our kill -9.
 */
const WATCHDOG = `( set -m; (while kill -0 -$$; do kill -0 ${process.pid} || kill -KILL -$$; sleep 1; done) & ) </dev/null >/dev/null 2>&1`;

/** The command line that runs `command` at `place`. */
function commandAt({ shell, redirection }: Place, command: string): string {
	const { env = {}, rewrite = String, launcher } = redirection ?? {};
	const script = rewrite([shell.prefix, command].filter(Boolean).join("\n"));
	const exported = Object.entries(env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name) && name !== "PWD");
	return [
		...(process.platform === "win32" ? [] : [WATCHDOG]),
		...exported.map(([name, value]) => `export ${name}=${quote(value)}`),
		launcher ? `exec ${[...launcher(command), shell.program, "-c", script].map(quote).join(" ")}` : script,
	].join("\n");
}

export function confine(pi: ExtensionAPI, checkout: Checkout): void {
	const { place, recorder } = checkout;
	const top = recorder?.snapshots.top ?? place.cwd;

	pi.on("tool_call", async ({ toolName, input }) => {
		if (toolName === "bash") input.command = commandAt(place, String(input.command));
		if (!("path" in input) || typeof input.path !== "string") return undefined;

		const given = resolvePath(place.cwd, input.path.replace(/^@/, ""));
		const file = await checkout.reach(checkout.locate(given), toolName === "write" ? "made" : undefined);
		if (!file) return { block: true, reason: `There is no file at ${input.path}.` };
		if (writtenPath(toolName, input) !== undefined && !isInside(top, realPath(file)))
			return { block: true, reason: `Only files in the worktree, ${top}, may be changed.` };

		if (file !== given) input.path = file;
		return undefined;
	});

	// Its conversation is stored, and shown on the board.
	pi.on("tool_result", async ({ toolName, content }) => {
		if (toolName !== "bash") return undefined;
		const mask = await maskForAgent(place.cwd);
		return { content: content.map((part) => (part.type === "text" ? { ...part, text: mask(part.text) } : part)) };
	});
}
