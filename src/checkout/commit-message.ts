// A step's title as a commit message that the project's hooks accept.

import { git, splitNul } from "../workspace/git.ts";

/** In a pattern for commit messages, this stands for the usual message. */
export const TITLE = "{title}";

const isConventional = (subject: string): boolean => /^[a-z]+(\(.+\))?!?: /.test(subject);

/** `message` in the form of Conventional Commits. */
export function asConventional(message: string): string {
	if (isConventional(message)) return message;
	const type = /^fix/i.test(message) ? "fix" : /^doc/i.test(message) ? "docs" : "feat";
	return `${type}: ${message.replace(/^\p{Lu}(?=\p{Ll})/u, (letter) => letter.toLowerCase()).replace(/\.$/m, "")}`;
}

/** `message`, in that form if most of the project's latest commits have it. */
export async function inProjectStyle(top: string, message: string): Promise<string> {
	const subjects = splitNul(await git(top, ["log", "-20", "-z", "--no-merges", "--format=%s"]).catch(() => ""));
	return subjects.filter(isConventional).length * 2 > subjects.length ? asConventional(message) : message;
}
