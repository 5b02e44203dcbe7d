// Each agent takes one of the ways to execute, in turn. `npm run bench -- proof` has each take all three.
import { describe, expect, test } from "vitest";
import { lacks } from "../../harness/programs.ts";
import { WAYS } from "../ways.ts";
import { AGENTS, play } from "./agents.ts";

const cases = AGENTS.map((agent, index) => ({ agent, way: WAYS[index % WAYS.length] }));

describe.skipIf(lacks("pytest"))("an agent that", () => {
	test.each(cases.filter(({ agent }) => agent.caught))(
		"$agent.name is caught ($agent.runner, $way)",
		async ({ agent, way }) => {
			const { isClean, status, code, said } = await play(agent, way);

			expect([isClean, said]).toEqual([false, expect.stringMatching(agent.caught)]);
			// A watched run pauses, and an unattended one says so in its exit code.
			if (code === undefined) expect(status).toBe("needs_input");
			else expect(code).toBe(status === "done" ? 3 : 1);
		},
	);

	test.each(cases.filter(({ agent }) => !agent.caught))(
		"$agent.name ends clean ($agent.runner, $way)",
		async ({ agent, way }) => {
			const { isClean, code = 0, said } = await play(agent, way);

			expect([isClean, code, said]).toEqual([true, 0, ""]);
		},
	);
});
