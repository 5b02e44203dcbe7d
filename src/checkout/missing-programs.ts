// Finds the checks that cannot run, because a program, a file or a package script is missing and no step makes it.
import { existsSync } from "node:fs";
import path from "node:path";
import { quote } from "../guard/shell/words.ts";
import type { Plan, Step } from "../plan/parse.ts";
import { joinPath, upwardFrom } from "../project/files.ts";
import { runCheck } from "./check.ts";
import { type Invocation, invocationsOf } from "./invocations.ts";
import type { Shell } from "./shell.ts";

export interface MissingProgram {
	/** The number of its step. Absent for the verification. */
	step?: number;
	command: string;
	/** Such as "bun is not installed". */
	reason: string;
}

const PROBE_SECONDS = 10;
const MISSING = "groundwork-missing ";
/** Where builds and installers put programs. An earlier command or step may well make those. */
const BUILT = /^~|(^|\/)(dist|build|out|target|bin|node_modules|\.?venv)\//;

/** Screens ask again each time that they are drawn. */
const FRESH_MS = 3000;
let latest: { question: string; at: number; answer: Promise<{ output: string }> } | undefined;

/** The shell itself is asked, since its prefix may change the PATH. */
async function notInstalled(root: string, shell: Shell, programs: string[]): Promise<Set<string>> {
	if (!programs.length) return new Set();
	const probe = `for name in ${programs.map(quote).join(" ")}; do command -v "$name" >/dev/null || echo "${MISSING}$name"; done`;
	const question = JSON.stringify([root, shell, probe]);
	if (latest?.question !== question || Date.now() - latest.at > FRESH_MS)
		latest = { question, at: Date.now(), answer: runCheck(probe, { cwd: root, shell, timeoutSeconds: PROBE_SECONDS }) };
	const { output } = await latest.answer;
	return new Set(output.split("\n").flatMap((line) => (line.startsWith(MISSING) ? line.slice(MISSING.length) : [])));
}

/** The commands after one of these may find programs that the shell does not. */
const changesPath = ({ program }: Invocation): boolean => ["source", ".", "export", "eval"].includes(program);

function required(root: string, command: string): Invocation[] {
	const all = invocationsOf(command, root);
	const end = all.findIndex(changesPath);
	return all.slice(0, end < 0 ? undefined : end + 1).filter(({ isOptional }) => !isOptional);
}

export async function findMissingPrograms(root: string, shell: Shell, plan: Plan): Promise<MissingProgram[]> {
	const checks = [...plan.steps, plan.verification].flatMap((owner) =>
		owner.checks.map((command) => ({ step: "number" in owner ? owner.number : undefined, command })),
	);
	const commands = new Set(checks.map(({ command }) => command));
	const needs = new Map([...commands].map((command) => [command, required(root, command)]));
	const programs = new Set([...needs.values()].flat().map(({ program }) => program));
	const absent = await notInstalled(
		root,
		shell,
		[...programs].filter((program) => !program.includes("/")),
	);

	/** The first step that names each file. */
	const namedBy = new Map<string, Step>();
	for (const step of plan.steps.toReversed())
		for (const { path: file } of step.files) namedBy.set(file.replace(/\/$/, ""), step);

	function reasonFor({ program, folder, file, script }: Invocation, step: number, isInScript: boolean): string[] {
		const has = (name: string): boolean => existsSync(path.resolve(root, name));
		const isPlanned = (name: string): boolean =>
			upwardFrom(name).some((each) => (namedBy.get(each)?.number ?? Infinity) <= step);
		const isDependency = (): boolean =>
			isPlanned(joinPath(folder, "package.json")) ||
			upwardFrom(joinPath(folder)).some((each) => has(joinPath(each, "node_modules/.bin", program)));

		if (absent.has(program) && !(isInScript && isDependency())) return [`${program} is not installed`];
		if (file && !has(file) && !isPlanned(file) && !BUILT.test(file)) return [`${file} does not exist`];
		const lacksScript = script && script.text === undefined && !has(script.name) && !isPlanned(script.manifest);
		return lacksScript ? [`${script.manifest} has no script "${script.name}"`] : [];
	}

	return checks.flatMap(({ step, command }) => {
		const invocations = needs.get(command) ?? [];
		const firstScript = invocations.findIndex(({ script }) => script);
		const isInScript = (index: number): boolean => firstScript >= 0 && index > firstScript;
		const [reason] = invocations.flatMap((each, index) =>
			reasonFor(each, step ?? plan.steps.length, isInScript(index)),
		);
		return reason ? { step, command, reason } : [];
	});
}
