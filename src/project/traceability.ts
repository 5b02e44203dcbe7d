// A doc may list the files that implement and verify it in a `json dotdotgod` fence.
import { unescape as decode } from "node:querystring";
import { describeError } from "../workspace/errors.ts";

const FENCE = /^[ \t]*(`{3,}|~{3,})[ \t]*(.*)$/gm;
const FIELDS = ["implementedBy", "verifiedBy", "relatedDocs"] as const;

export type TraceField = (typeof FIELDS)[number];

export interface Traceability {
	targets: { field: TraceField; target: string; offset: number }[];
	faults: { message: string; offset: number }[];
}

function readBlock(json: string, offset: number, { targets, faults }: Traceability): void {
	try {
		const block = JSON.parse(json);
		for (const field of FIELDS)
			for (const target of [block[field] ?? []].flat()) {
				if (typeof target !== "string") throw new Error(`${field} must list paths`);
				targets.push({ field, target, offset: offset + Math.max(json.indexOf(JSON.stringify(target)), 0) });
			}
	} catch (error) {
		faults.push({ message: describeError(error), offset });
	}
}

/** A fence shown as an example inside a longer one does not count. */
export function readTraceability(text: string): Traceability {
	const found: Traceability = { targets: [], faults: [] };
	if (!text.includes("dotdotgod")) return found;
	let open: RegExpExecArray | undefined;
	for (const fence of text.matchAll(FENCE)) {
		if (!open) open = fence;
		else if (!fence[2]?.trim() && fence[1]?.startsWith(open[1] ?? "")) {
			const start = open.index + open[0].length;
			if (/^json\s+dotdotgod\b/.test(open[2] ?? "")) readBlock(text.slice(start, fence.index), start, found);
			open = undefined;
		}
	}
	return found;
}

/** A link's target as a path: without its anchor and query, and with `%20` and the like decoded. */
export function linkPath(target: string): string {
	return decode(target.replace(/[#?].*/s, ""));
}
