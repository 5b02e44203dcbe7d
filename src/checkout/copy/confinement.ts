// The sandbox of a copy, on Linux. A command in it finds the copy at the project's own path, so absolute paths, editable
// installs and compiled dependencies all mean the copy, and the user's checkout cannot be reached at all. The network and
// other processes stay as they are, so that a server which one command starts is there for the next.
import { existsSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import { listFolder, removeFolder } from "../../workspace/folders.ts";
import { agentFolder, resolvePath } from "../../workspace/paths.ts";
import { succeeds } from "../../workspace/programs.ts";
import { namedCaches } from "../../workspace/tool-folders.ts";
import { targetsOf } from "../snapshots/targets.ts";
import type { ProjectCopy } from "./project-copy.ts";

/** `layers` can also lay a writable layer over a folder, which takes bubblewrap 0.11. */
export type SandboxKind = "layers" | "plain" | "none";

/** A folder of the copy that shows what the folders `below` hold, the last on top, and keeps only what is written to it. */
export interface Layer {
	name: string;
	below: string[];
}

export interface Confinement {
	copy: ProjectCopy;
	cwd: string;
	layers: Layer[];
	/** For unattended work: all is read-only but the copy, temporary folders, tool caches and these. */
	writable?: string[];
}

/** Without these a root in the sandbox can neither unmount anything nor reach past it through `/proc`. */
const START = ["bwrap", "--cap-drop", "CAP_SYS_ADMIN", "--cap-drop", "CAP_SYS_PTRACE"];
const DEVICES = ["--dev-bind", "/dev", "/dev", "--bind", "/proc", "/proc"];

/** Below the home folder. One that is missing is made, if it is the first two or its parent is a tool's own. */
const CACHES = [
	...[".cache", ".npm", ".local/share/pnpm/store", ".local/state/pnpm", ".pnpm-store", ".yarn/berry", ".node-gyp"],
	...[".bun/install/cache", ".cargo", ".rustup", "go/pkg", ".m2/repository", ".m2/wrapper", ".gradle", ".ivy2", ".sbt"],
	...[".nuget/packages", ".dotnet", ".local/share/uv/python", ".conda/pkgs", ".pub-cache", ".hex/packages", ".ccache"],
	...[".composer/cache", ".gem/specs", ".local/share/pnpm/.tools", ".bundle/cache"],
];
/** Some tools keep programs and settings in the folder that they must be able to lock. */
const NOT_CACHED = "bin env config config.toml credentials credentials.toml gradle.properties init.d tools".split(" ");

/** By the folder that was tried. */
const probes = new Map<string, Promise<SandboxKind>>();

async function probe(parent: string): Promise<SandboxKind> {
	const folder = mkdtempSync(path.join(parent, "groundwork-probe-"));
	const [lower = "", upper = "", work = ""] = ["a", "b", "c"].map((name) => path.join(folder, name));
	const works = (...flags: string[]): Promise<boolean> =>
		succeeds("bwrap", [...START.slice(1), "--ro-bind", "/", "/", ...DEVICES, ...flags, "true"]);
	try {
		for (const each of [lower, upper, work]) mkdirSync(each);
		if (await works("--overlay-src", lower, "--overlay", upper, work, lower)) return "layers";
		return (await works()) ? "plain" : "none";
	} finally {
		await removeFolder(folder);
	}
}

/** What works for a copy below `folder`. Containers and Ubuntu 24.04 forbid the namespaces, so it is tried. */
export async function sandboxKind(folder: string): Promise<SandboxKind> {
	if (process.platform !== "linux" || process.env.GROUNDWORK_SANDBOX === "off") return "none";
	const kind = probes.get(folder) ?? probe(folder);
	probes.set(folder, kind);
	return kind;
}

function toolCaches(): string[] {
	const caches = CACHES.map((name) => path.join(homedir(), name));
	const named = namedCaches();
	const hasOwnParent = (cache: string): boolean =>
		![homedir(), path.join(homedir(), ".local/state")].includes(path.dirname(cache)) && existsSync(path.dirname(cache));
	try {
		for (const cache of [...caches.slice(0, 2), ...caches.filter(hasOwnParent), ...named])
			mkdirSync(cache, { recursive: true });
	} catch {
		// A home folder may be read-only anyway.
	}
	return [...caches, ...named];
}

/** A deeper path is mounted later, and so decides. */
function mounts({ copy, writable }: Confinement): string[] {
	const { commonDir } = copy.project;
	const readOnly = [path.basename(commonDir) === ".git" ? path.dirname(commonDir) : commonDir];
	const open: string[] = [];
	if (writable) {
		const caches = toolCaches();
		const settings = caches.flatMap((cache) => NOT_CACHED.map((name) => path.join(cache, name)));
		readOnly.push(homedir(), agentFolder(), path.dirname(copy.runFolder), ...settings);
		open.push("/tmp", "/var/tmp", tmpdir(), ...caches, ...writable.map((name) => resolvePath(homedir(), name)));
	}

	const flagged = (flag: string, files: string[]): [string, string][] =>
		[...new Set(files.filter(existsSync).map((file) => realpathSync(file)))].map((file) => [flag, file]);
	const all = [...flagged("--ro-bind", readOnly), ...flagged("--bind", open)];
	const sorted = all.sort(([, a], [, b]) => a.length - b.length).flatMap(([flag, file]) => [flag, file, file]);
	return [writable ? "--ro-bind" : "--bind", "/", "/", ...sorted, ...DEVICES];
}

/** Each mount needs a scratch folder of its own, since an earlier command's server may still be using the last. */
export const layerScratch = (copy: ProjectCopy): string => path.join(copy.folder, "layers");

/** A mount cannot be removed, so a command such as `rm -rf node_modules` goes without that layer. */
export function layersAfter(command: string, { copy, cwd, layers }: Confinement): Layer[] {
	const removed = new Set(targetsOf(command, cwd).flatMap(({ file, by }) => (by === "rm" ? file : [])));
	return layers.filter(({ name }) => ![copy.top, copy.project.top].some((top) => removed.has(path.join(top, name))));
}

/** The words that run a program in the sandbox. */
export function launcherFor(confinement: Confinement): string[] {
	const { copy, cwd, layers } = confinement;
	const inProject = (name: string): string => path.join(copy.project.top, name);

	const overlays = layers.flatMap(({ name, below }) => {
		const [upper, sources] = [path.join(copy.top, name), below.filter(existsSync)];
		if (!existsSync(upper) || !sources.length) return [];
		mkdirSync(layerScratch(copy), { recursive: true, mode: 0o700 });
		const scratch = mkdtempSync(layerScratch(copy) + path.sep);
		return [...sources.flatMap((source) => ["--overlay-src", source]), "--overlay", upper, scratch, inProject(name)];
	});
	// The copy's repository borrows objects from folders that the copy now hides.
	const borrowed = listFolder(copy.borrowed).map((name) => path.join(copy.borrowed, name));

	return [
		...[...START, ...mounts(confinement), "--bind", copy.top, copy.project.top, ...overlays],
		...["--tmpfs", copy.runFolder, "--symlink", copy.project.top, copy.top],
		...borrowed.filter(existsSync).flatMap((link) => ["--ro-bind", realpathSync(link), link]),
		...["--chdir", inProject(path.relative(copy.top, cwd)), "--"],
	];
}
