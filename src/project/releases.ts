// Which commands commit, push or publish.

const each = (programs: string, verb: string): [string, string][] => programs.split(" ").map((name) => [name, verb]);

/** A program, and the subcommands by which work leaves the working copy. */
const RELEASES = new Map([
	...each("git hg sl", "commit|push"),
	...each("npm pnpm yarn bun deno jsr lerna changeset vsce cargo poetry uv pdm hatch flit gradle gradlew", "publish"),
	...each("docker podman helm gem nuget", "push"),
	...each("jj", "commit"),
	...each("svn", "commit|ci"),
	...each("twine", "upload"),
	...each("mvn mvnw", "deploy"),
	...each("gh", "(pr|release) create"),
]);
/** Programs that matter only for what they run. */
const RUNNERS = /^(python[\d.]*|uvx|pipx|pnpx|corepack|dotnet|bundle)$/;
/** Words that may stand before the subcommand, the second kind with a name after them. */
const LEADS_ON = /^(exec|dlx|x|run|recursive|workspaces|foreach|image|clean|\+.*)$/;
const TAKES_VALUE = /^(workspace|-[^=]+)$/;
const SWITCH = /^(--no-.*|--(bare|paginate|recursive|silent|verbose|quiet|workspaces|literal-pathspecs)|-[Pmrqsv])$/;

/** `words` are a simple command's, the program first. */
export function isRelease([program = "", ...words]: string[]): boolean {
	const name = program.replace(/(?<=.)@.*|\.(exe|cmd)$/, "");
	const verbs = RELEASES.get(name);
	if (!verbs && !RUNNERS.test(name)) return false;
	const releases = new RegExp(`^(${verbs ?? "$."})( |$)`);
	for (const [at, word] of words.entries()) {
		const before = words[at - 1] ?? "";
		const mayBeValue = TAKES_VALUE.test(before) && !SWITCH.test(before);
		if (releases.test(`${word} ${words[at + 1]}`)) return !isRehearsal(words.slice(at));
		if (mayBeValue || word.startsWith("-") || LEADS_ON.test(word) || TAKES_VALUE.test(word)) continue;
		return isRelease(words.slice(at));
	}
	return false;
}

/** A word after a flag such as `-m` is that flag's value, whatever it looks like. */
function isRehearsal(words: string[]): boolean {
	return words.some(
		(word, at) => /^(--dry-run|--help)$/.test(word) && !/^-\w*m$|^--message$/.test(words[at - 1] ?? ""),
	);
}
