import { stringify } from "yaml";
import type { Impact } from "./impact.ts";

const MAX_LISTED = 10;

function bounded(lines: string[]): string[] | undefined {
	const rest = lines.length - MAX_LISTED;
	return lines.length ? [...lines.slice(0, MAX_LISTED), ...(rest > 0 ? [`and ${rest} more`] : [])] : undefined;
}

/** The report that a model reads: YAML, with a line for each related file, grouped into docs, tests and files. */
export function impactYaml({ changed, related, omitted, skipped }: Impact): string {
	const group = (name: string): object[] =>
		related.filter((each) => each.group === name).map(({ path, reasons }) => ({ [path]: reasons.join("; ") }));
	const report = {
		changed: bounded(changed),
		skipped: bounded(skipped.map(({ path, reason }) => `${path} (${reason})`)),
		docs: group("docs"),
		tests: group("tests"),
		files: group("files"),
		omitted: omitted || undefined,
	};
	return stringify(report, { lineWidth: 0 }).trimEnd();
}
