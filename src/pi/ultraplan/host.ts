// What a run takes from the Pi that starts it: its project, its model, and the way to start Pi again.
import { existsSync } from "node:fs";
import path from "node:path";
import { type ExtensionContext, getPackageDir } from "@earendil-works/pi-coding-agent";
import { readConfig } from "../../run/config.ts";
import type { StartOptions } from "../../service/request.ts";
import { Runs } from "../../service/runs.ts";
import type { Command } from "../../service/spawn.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import type { Session } from "../session.ts";

/** The flags that choose extensions, one of which may provide the user's model. */
function extensionFlags(): string[] {
	return process.argv.flatMap((flag, index) => {
		const value = process.argv[index + 1] ?? "";
		if (flag === "-e" || flag === "--extension") return [flag, existsSync(value) ? path.resolve(value) : value];
		return ["-ne", "--no-extensions", "-a", "--approve", "-na", "--no-approve"].includes(flag) ? [flag] : [];
	});
}

/** Undefined where Pi is a library in some other program, which must not be started again. */
export function piCommand(): Command | undefined {
	const script = process.argv[1] ?? "";
	if (/^(\/\$bunfs|[A-Z]:[\\/]~BUN)/i.test(script)) return [process.execPath, ...extensionFlags()];
	const isPi = existsSync(script) && isInside(realPath(getPackageDir()), realPath(script));
	return isPi ? [process.execPath, script, ...extensionFlags()] : undefined;
}

/** `via` tells the audit whether the user acted, or the agent. */
export async function runsOf(session: Session, ctx: ExtensionContext, via: "pi" | "pi agent" = "pi"): Promise<Runs> {
	return new Runs(await session.workspace(ctx), { via, pi: piCommand() });
}

export function sessionModel({ model, thinkingLevel }: ExtensionContext): Pick<StartOptions, "model" | "thinking"> {
	return model && !readConfig().endpoint ? { model: `${model.provider}/${model.id}`, thinking: thinkingLevel } : {};
}
