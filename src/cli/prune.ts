// `groundwork prune`.
import { prune, type Stored } from "../service/prune.ts";
import { clip } from "../workspace/text.ts";
import { print, printJson } from "./output.ts";
import { currentService } from "./run-actions.ts";

function describeSize(bytes: number): string {
	return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const total = (items: Stored[]): number => items.reduce((sum, { bytes }) => sum + bytes, 0);

export async function pruneProject({ dryRun, json }: { dryRun?: boolean; json?: boolean }): Promise<void> {
	const items = await prune(await currentService(), { dryRun });
	const kept = items.filter(({ keptBecause }) => keptBecause);
	const [keptBytes, freedBytes] = [total(kept), total(items) - total(kept)];
	if (json) return printJson({ items, freedBytes, keptBytes, dryRun: dryRun === true });
	if (!items.length) return print("Nothing to free.");

	for (const { kind, bytes, title, path, keptBecause } of items) {
		const outcome = keptBecause ? "kept" : dryRun ? "can go" : "freed";
		print(
			`${outcome.padEnd(7)}${describeSize(bytes).padStart(9)}  ${kind} ${title ? `of "${clip(title, 50)}"` : `in ${path}`}`,
		);
		if (keptBecause) print(`${" ".repeat(18)}${keptBecause}`);
	}
	if (items.some(({ kind, keptBecause }) => kind === "snapshots" && !keptBecause))
		print("Without its snapshots a run has no undo and no diff, and its work is committed by hand.");
	print(
		`${dryRun ? "Would free" : "Freed"} ${describeSize(freedBytes)}${kept.length ? `, and ${dryRun ? "keep" : "kept"} ${describeSize(keptBytes)}` : ""}.`,
	);
}
