import type { Command } from "commander";
import { findRoot, openWorkspace } from "../workspace/workspace.ts";
import { examples, print, printJson } from "./output.ts";

export function addDoctorCommands(program: Command): void {
	program
		.command("doctor")
		.description("check Node, Pi, git, the sandbox and the settings, and say what to install")
		.option("--json", "print JSON")
		.addHelpText("after", examples("doctor"))
		.action(async ({ json }: { json?: boolean }) => {
			const { diagnose } = await import("../guard/doctor.ts");
			const checks = await diagnose(await openWorkspace(findRoot(process.cwd())));
			if (json) printJson({ checks });
			else for (const { status, subject, detail } of checks) print(`${status.padEnd(8)}${subject.padEnd(10)}${detail}`);
			if (checks.some(({ status }) => status === "error")) process.exitCode = 1;
		});
}
