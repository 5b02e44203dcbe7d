// Writable layers over read-only folders, on Linux. They are mounted for one command, since an overlay must not outlive
// a change to what lies under it. The project's is on disk, where it can be looked at afterwards; the others are in memory.
import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";

/** Bubblewrap mounts overlays from 0.11 on. Before that `unshare` and `mount` do, on Linux 5.11 or later. */
export const MOUNTERS = ["bwrap", "unshare"] as const;

export interface Layers {
	mounter: (typeof MOUNTERS)[number];
	project: string;
	others: string[];
}

export interface Mounts {
	/** The words that come before `bwrap`, and those for it. */
	prefix: string[];
	flags: string[];
	/** What is written to the project lands here. */
	upper: string;
}

/** A folder inside another is mounted later, and so is seen. */
const outermostFirst = ({ project, others }: Layers): string[] =>
	[...new Set([project, ...others])].sort((a, b) => a.length - b.length);

function byBubblewrap(layers: Layers, folder: string): Omit<Mounts, "upper"> {
	const onDisk = ["--overlay", path.join(folder, "upper"), path.join(folder, "work")];
	const flags = outermostFirst(layers).flatMap((lower) => [
		...["--overlay-src", lower],
		...(lower === layers.project ? onDisk : ["--tmp-overlay"]),
		lower,
	]);
	return { prefix: [], flags };
}

/** `mount` takes its paths in one list with commas, so it is given only links with plain names. */
function byUnshare(layers: Layers, folder: string): Omit<Mounts, "upper"> {
	const lowers = outermostFirst(layers);
	mkdirSync(path.join(folder, "memory"));
	for (const [at, lower] of lowers.entries()) symlinkSync(lower, path.join(folder, `lower${at}`));

	const inMemory = lowers.map((_, at) => `memory/merged${at} memory/upper${at} memory/work${at}`);
	const overlays = lowers.map((lower, at) => {
		const [upper, work] = lower === layers.project ? ["upper", "work"] : [`memory/upper${at}`, `memory/work${at}`];
		return `mount -t overlay -o lowerdir=lower${at},upperdir=${upper},workdir=${work},userxattr overlay memory/merged${at}`;
	});
	const steps = ['cd "$0"', "mount -t tmpfs tmpfs memory", `mkdir ${inMemory.join(" ")}`, ...overlays];

	// `unshare` makes the user root, so that it may mount. Bubblewrap makes them themselves again.
	const user = ["--uid", String(process.getuid?.()), "--gid", String(process.getgid?.())];
	return {
		prefix: ["unshare", "--map-root-user", "--mount", "sh", "-c", `(${steps.join(" && ")}) && exec "$@"`, folder],
		flags: [...user, ...lowers.flatMap((lower, at) => ["--bind", path.join(folder, `memory/merged${at}`), lower])],
	};
}

/** Prepares the layers of one command in `folder`, which is empty. */
export function mountsFor(layers: Layers, folder: string): Mounts {
	for (const name of ["upper", "work"]) mkdirSync(path.join(folder, name));
	const mounts = layers.mounter === "bwrap" ? byBubblewrap(layers, folder) : byUnshare(layers, folder);
	return { ...mounts, upper: path.join(folder, "upper") };
}
