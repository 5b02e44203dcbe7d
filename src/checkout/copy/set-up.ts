// The user's own command for preparing a copy. It may take things from their checkout, and so runs outside the sandbox.
import { mkdirSync } from "node:fs";
import { GroundworkError } from "../../workspace/errors.ts";
import { runCheck } from "../check.ts";
import type { Shell } from "../shell.ts";

const SET_UP_SECONDS = 1800;

export interface SetUp {
	command: string;
	shell: Shell;
	signal?: AbortSignal;
}

export async function setUp(cwd: string, { command, shell, signal }: SetUp): Promise<void> {
	mkdirSync(cwd, { recursive: true });
	const { passed, outcome, output } = await runCheck(command, { cwd, shell, timeoutSeconds: SET_UP_SECONDS, signal });
	if (!passed) throw new GroundworkError("invalid", `The worktreeSetup command failed (${outcome}):\n${output}`);
}
