// Runs the real `pi` program in a real terminal: a private tmux server.
import { execFileSync, spawnSync } from "node:child_process";
import path from "node:path";
import { onCleanUp } from "./cleanup.ts";
import type { ScriptedModel } from "./model.ts";
import { type PiOptions, piArgs, useModel } from "./pi.ts";
import { type Project, scratchFolder, writeFiles } from "./project.ts";
import { until } from "./wait.ts";

export interface TerminalOptions extends PiOptions {
	columns?: number;
	rows?: number;
}

export function openTerminal(project: Project, command: string[], options: TerminalOptions = {}) {
	const folder = scratchFolder();
	writeFiles(folder, { "tmux.conf": "set -g extended-keys on\nset -g escape-time 0\nset -g status off\n" });
	const server = ["-u", "-S", path.join(folder, "socket"), "-f", path.join(folder, "tmux.conf")];
	const env = { ...project.env, ...options.env };
	const tmux = (...args: string[]) => execFileSync("tmux", [...server, ...args], { env, encoding: "utf8" });
	const size = ["-x", String(options.columns ?? 100), "-y", String(options.rows ?? 36)];
	tmux("new-session", "-d", ...size, "-c", options.cwd ?? project.root, ...command);
	onCleanUp(() => spawnSync("tmux", [...server, "kill-server"]));
	const terminal = {
		tmux,
		screen: () => tmux("capture-pane", "-p"),
		/** Presses keys by their tmux names: `Enter`, `Down`, `C-M-p`, `e`. */
		press: (...keys: string[]) => tmux("send-keys", ...keys),
		type: (text: string) => tmux("send-keys", "-l", "--", text),
		async submit(text: string) {
			terminal.type(`${text} `);
			await terminal.shows(text.slice(0, 20));
			terminal.press("Enter");
		},
		/** Waits for the text, and gives the screen that shows it. */
		shows: (text: RegExp | string) =>
			until(
				() => [terminal.screen()].find((now) => (typeof text === "string" ? now.includes(text) : text.test(now))),
				() => `${text} on this screen:\n${terminal.screen()}`,
			),
	};
	return terminal;
}

export async function startTerminal(project: Project, model: ScriptedModel, options: TerminalOptions = {}) {
	useModel(project, model, { quietStartup: true, ...options.piSettings });
	const terminal = openTerminal(project, [process.execPath, ...piArgs(options)], options);
	await terminal.shows("scripted-model");
	return terminal;
}
