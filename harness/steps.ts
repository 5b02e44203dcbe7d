// Plans whose steps run side by side, and a scripted model that answers each step's agent by itself.
import { call, type ModelRequest, type Reply, type Responder } from "./model.ts";

export const done = (text = "Done."): Reply => call("report_step", { status: "done", text });

/** The number of the step that an agent was given. 0 for the agent of what follows the last step. */
export const stepIn = ({ text }: ModelRequest): number => Number(/Run step (\d+) of/.exec(text)?.[1] ?? 0);

/** Each step's list is used up in order. Past its end, the agent says "(script ended)". */
export function byStep(scripts: Record<number, (Reply | Responder)[]>): Responder {
	return (request) => {
		const next = scripts[stepIn(request)]?.shift() ?? "(script ended)";
		return typeof next === "function" ? next(request) : next;
	};
}

export interface PlannedStep {
	after?: number[];
	/** Default: `part-<n>.txt`, which is new, and a check that it is there. */
	files?: string;
	check?: string;
}

export function planOfSteps(steps: PlannedStep[]): string {
	const written = steps.map(({ after, files, check }, index) => {
		const lines = [
			`${index + 1}. [ ] Part ${index + 1}`,
			after && `- After: ${after.join(", ") || "none"}`,
			`- Files: ${files ?? `\`part-${index + 1}.txt\` (new)`}`,
			`- Check: \`${check ?? `test -f part-${index + 1}.txt`}\``,
		];
		return lines.filter(Boolean).join("\n     ");
	});
	return `# Plan: Parts\n\n## Plan:\n\n${written.join("\n")}\n`;
}
