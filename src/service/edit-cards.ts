// An edit that a person takes hunk by hunk, and what the agent is told of the hunks that they leave out.
export { applyHunks, formatHunk, type Hunk, splitHunks } from "../checkout/hunks.ts";

export function editCut(name: string, rejected: string[], all: boolean): string {
	const outcome = all
		? `The user rejected this edit, so ${name} is unchanged.`
		: `The user accepted only a part of this edit to ${name}.`;
	return `${outcome} Left out:\n${rejected.join("\n")}\nDo not make that change again, by any means, unless the user asks for it.`;
}
