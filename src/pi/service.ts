// What the service takes from the Pi that it runs in: its project, its model, and the way to start Pi again.
import { existsSync } from "node:fs";
import path from "node:path";
import { type ExtensionContext, getPackageDir, getShellConfig } from "@earendil-works/pi-coding-agent";
import { type StartOptions, usesEndpoint } from "../service/request.ts";
import { openService, type Service, shellOf } from "../service/service.ts";
import type { Command } from "../service/spawn.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import type { Session } from "./session.ts";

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

export function sessionShell({ pi }: Session): Service["shell"] {
	return shellOf(pi.getSettings(), getShellConfig);
}

const opened = new WeakMap<Session, Service>();

/** For what the user does in this session. */
export async function serviceOf(session: Session, ctx: ExtensionContext): Promise<Service> {
	const service =
		opened.get(session) ??
		(await openService(await session.workspace(ctx), { via: "pi", pi: piCommand(), shell: sessionShell(session) }));
	opened.set(session, service);
	return service;
}

export function sessionModel({ model, thinkingLevel }: ExtensionContext): Pick<StartOptions, "model" | "thinking"> {
	return model && !usesEndpoint() ? { model: `${model.provider}/${model.id}`, thinking: thinkingLevel } : {};
}
