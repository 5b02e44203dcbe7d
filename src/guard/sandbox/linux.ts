// The sandbox on Linux: bubblewrap, with the library's seccomp helper to close Unix sockets. Where the system allows it,
// the project, the home folder and /tmp each get a writable layer that ends with the command.
import { existsSync, mkdtempSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { getApplySeccompBinaryPath } from "@anthropic-ai/sandbox-runtime/dist/sandbox/generate-seccomp-filter.js";
import { removeFolder } from "../../workspace/folders.ts";
import { isInside, PACKAGE_ROOT } from "../../workspace/paths.ts";
import { succeeds } from "../../workspace/programs.ts";
import { namedCaches } from "../../workspace/tool-folders.ts";
import { quote } from "../shell/words.ts";
import { CARRIER, type Folders, innerScript, type Launch, type Launcher } from "./launch.ts";
import { type Layers, MOUNTERS, mountsFor } from "./layers.ts";
import { variablesFor } from "./variables.ts";

const ISOLATION = [
	...["--new-session", "--die-with-parent", "--unshare-user", "--unshare-pid", "--unshare-net", "--cap-drop", "ALL"],
	// The helper makes a user namespace of its own, into which root can be mapped only with this.
	...(process.getuid?.() === 0 ? ["--cap-add", "CAP_SETFCAP"] : []),
	// With this set, the helper would let a command make namespaces too, and so undo the mounts.
	...["--unsetenv", "SRT_ALLOW_NESTED_USERNS"],
];

const OWN_SOCKETS = path.join(PACKAGE_ROOT, "src", "guard", "bin", "own-sockets.cjs");
const TRIAL_MS = 20_000;

const existing = (folders: string[]): string[] => folders.filter(existsSync).map((folder) => realpathSync(folder));

function launch({ own, scratch }: Folders, helper: string, layers?: Layers): Launch {
	const folder = layers && mkdtempSync(path.join(own, "layer-"));
	const mounts = folder ? mountsFor({ ...layers, others: existing(layers.others) }, folder) : undefined;

	const layered = layers ? [layers.project, ...layers.others] : [];
	const isHomeLayered = existing([homedir()]).some((home) => layered.includes(home));
	const variables = variablesFor(scratch, { project: layers !== undefined, home: isHomeLayered });
	const preload = `export NODE_OPTIONS="$NODE_OPTIONS "${quote(`--require ${JSON.stringify(OWN_SOCKETS)}`)}`;

	const words = [
		...(mounts?.prefix ?? []),
		...["bwrap", ...ISOLATION, "--ro-bind", "/", "/", ...(mounts?.flags ?? [])],
		...["--bind", scratch, scratch, "--dev", "/dev", "--proc", "/proc"],
		...["--", helper, "bash", "-c", `${preload}; ${innerScript(variables)}`],
	];
	return { line: words.map(quote).join(" "), layer: folder && mounts ? { folder, upper: mounts.upper } : undefined };
}

/** The folders that can have a layer. One with another file system mounted below it cannot, so each is tried. */
async function findLayers(folders: Folders, helper: string): Promise<Layers | undefined> {
	async function works(layers: Layers): Promise<boolean> {
		const { line, layer } = launch(folders, helper, layers);
		const result = await succeeds("bash", ["-c", `${CARRIER}=true ${line}`], { timeout: TRIAL_MS });
		if (layer) await removeFolder(layer.folder);
		return result;
	}

	const all = existing([homedir(), "/tmp", ...namedCaches()]);
	for (const mounter of MOUNTERS) {
		const alone = { mounter, project: folders.top, others: [] };
		if (!(await works(alone))) continue;

		const tried = await Promise.all(all.map(async (each) => ((await works({ ...alone, others: [each] })) ? each : [])));
		const isCovered = (folder: string): boolean => isInside(folders.top, folder);
		return { ...alone, others: tried.flat().filter((folder) => !isCovered(folder)) };
	}
	return undefined;
}

export async function openOnLinux(folders: Folders): Promise<Launcher> {
	if (!(await succeeds("bwrap", ["--version"]))) throw new Error("bwrap was not found");
	const helper = getApplySeccompBinaryPath();
	if (!helper) throw new Error(`Unix sockets cannot be closed on ${process.arch}`);

	let known: { mountTable: string; layers: Promise<Layers | undefined> } | undefined;
	return async () => {
		const mountTable = readFileSync("/proc/self/mounts", "utf8");
		if (known?.mountTable !== mountTable) known = { mountTable, layers: findLayers(folders, helper) };
		return launch(folders, helper, await known.layers);
	};
}
