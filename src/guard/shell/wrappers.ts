// Programs that run another command. Each says what it runs, and what is to be held against the wrapper itself.
import { findFlag, flagValues, type Options, parseOptions, type Syntax, setOf } from "./options.ts";
import { unfamiliar, unknown, unsure, type Verdict, write } from "./verdict.ts";
import { type Arg, literal, mayBeFlag, opaque, spelled } from "./words.ts";

export interface Peeled {
	commands?: Arg[][];
	/** Shell source that it runs. */
	script?: string;
	/** The `NAME=value` words that it puts into the environment. */
	exports?: Arg[];
	verdict?: Verdict;
}

type Wrapper = (args: Arg[]) => Peeled;

function wrapper(syntax: Syntax, peel: (options: Options) => Peeled = ({ operands }) => ({ commands: [operands] })) {
	return (args: Arg[]): Peeled => {
		const options = parseOptions(args, { ...syntax, ordered: true });
		const peeled = peel(options);
		const stray = options.flags.find(({ listed }) => !listed);
		const doubt = stray ? unfamiliar(stray.name) : options.unsure && unsure(options.unsure);
		return { ...peeled, verdict: peeled.verdict ?? doubt };
	};
}

/** A wrapper that is never a proven read, though what it runs may be a known write. */
const suspect = (syntax: Syntax, verdict: Verdict, skip = 0): Wrapper =>
	wrapper(syntax, ({ operands }) => ({ commands: [operands.slice(skip)], verdict }));

function withExports({ operands }: Options): Peeled {
	const start = operands.findIndex(({ prefix }) => !prefix.includes("="));
	return start < 0 ? { exports: operands } : { exports: operands.slice(0, start), commands: [operands.slice(start)] };
}

/** `arg`, once a wrapper has put a word that starts with `start` in place of `marker`. */
function fill(arg: Arg, marker: string, start: string, many = false): Arg {
	const at = arg.prefix.indexOf(marker);
	return at < 0 ? arg : opaque(arg.text, arg.prefix.slice(0, at) + start, arg.many || many);
}

function xargs(options: Options): Peeled {
	const command = options.operands.length > 0 ? options.operands : [literal("echo")];
	const [marker, ...others] = flagValues(options, "-I");
	const input = opaque("that xargs adds", "", true);
	if (!marker) return { commands: [[...command, input]] };
	const filled = command.map((arg) => (arg.value === undefined ? { ...input } : fill(arg, spelled(marker), "")));
	// A later -n or -L cancels -I.
	const isSure = marker.value && others.length === 0 && !findFlag(options, "-n -L --max-args");
	return { commands: [isSure ? filled : [...filled, input]], verdict: marker.value ? undefined : unsure(marker) };
}

const FIND_VALUES = `-name -iname -path -ipath -wholename -regex -iregex -lname -newer -newermt -type -size -mtime -mmin
	-perm -user -group -maxdepth -mindepth -printf`;

function find(args: Arg[]): Peeled {
	const commands: Arg[][] = [];
	let verdict: Verdict | undefined;
	for (let at = 0; at < args.length; at++) {
		const arg = args[at] as Arg;
		const word = arg.value ?? "";
		if (/^-(delete|fprint0?|fprintf|fls)$/.test(word)) return { commands, verdict: write(`writes with ${word}`) };
		if (mayBeFlag(arg) || word === "-files0-from") verdict ??= unsure(arg);
		// Unless this is itself the value of a test that is not listed, the next word is a value.
		const followsTest = /^-(?!(o|a|or|and|not|prune|print0?|empty)$)/.test(args[at - 1]?.value ?? "");
		if (setOf(FIND_VALUES).has(word) && !followsTest && !args[at + 1]?.many) at++;
		if (!/^-(exec|ok)(dir)?$/.test(word)) continue;
		if (word !== "-exec" || followsTest)
			verdict ??= unknown(`runs a command with ${word} in a way that is not followed`);
		const command: Arg[] = [];
		const ends = (): boolean => args[at]?.value === ";" || (args[at]?.value === "+" && args[at - 1]?.value === "{}");
		for (at++; at < args.length && !ends(); at++) command.push(args[at] as Arg);
		// Such a word could be the `;` that ends the command.
		const open = command.find(({ value }) => value === undefined);
		if (open) verdict ??= unsure(open);
		commands.push(command.map((each) => fill(each, "{}", ".", args[at]?.value === "+")));
	}
	return { commands, verdict };
}

/** Syntax that bash and a plain `sh` read differently: to dash, `[[ a > b ]]` is a redirection. */
const BASH_ONLY = /\$['"[]|\[\[|\(\(|&>|\\\n|\$\{[^}$]*['"$]/;

function shell(isAlike: (script: string) => boolean): Wrapper {
	return wrapper({ values: "-o", switches: "-c -e -u -x -n --version --norc --noprofile" }, (options) => {
		const [first] = options.operands;
		const modes = flagValues(options, "-o").every(({ value }) => setOf("pipefail errexit nounset").has(value ?? ""));
		if (!findFlag(options, "-c") || first?.value === undefined) {
			const isInert = findFlag(options, "-n --version") && options.operands.every(({ prefix }) => /^[^+]/.test(prefix));
			return isInert ? {} : { verdict: unknown("runs a script that cannot be seen") };
		}
		const isPlain = modes && isAlike(first.value) && !first.value.startsWith("+");
		return { script: first.value, verdict: isPlain ? undefined : unknown("may not read its script as bash does") };
	});
}

const RUNS = unknown("runs another program");
const PRIVILEGED = write("runs a command as another user");
const packageRunner = suspect({ values: "-p --package", switches: "-y --yes --no-install --no" }, RUNS);

export const WRAPPERS: ReadonlyMap<string, Wrapper> = new Map(
	Object.entries({
		env: wrapper({ values: "-u --unset -C --chdir" }, (options) => ({
			...withExports(options),
			verdict: options.flags.length > 0 ? unknown("changes the environment or the folder") : undefined,
		})),
		command: wrapper({ switches: "-v -V" }, ({ flags, operands }) =>
			flags.some(({ listed }) => listed) ? {} : { commands: [operands] },
		),
		builtin: wrapper({}),
		exec: wrapper({}),
		nice: wrapper({ values: "-n --adjustment" }),
		nohup: wrapper({}),
		stdbuf: wrapper({ values: "-i -o -e" }),
		time: wrapper({ values: "-f --format", switches: "-p -v -l" }),
		timeout: wrapper(
			{ values: "-s --signal -k --kill-after", switches: "-v --foreground --preserve-status" },
			({ operands: [limit, ...command] }) => ({
				commands: [command],
				verdict: limit?.many ? unsure(limit) : undefined,
			}),
		),
		xargs: wrapper(
			{
				values: "-I -n -L -P -d -s -E -a --max-args --max-procs --delimiter",
				switches: "-0 -r -t -x --null --no-run-if-empty --verbose",
			},
			xargs,
		),
		find,
		bash: shell(() => true),
		sh: shell((script) => !BASH_ONLY.test(script)),
		dash: shell((script) => !BASH_ONLY.test(script)),
		zsh: shell(() => false),
		eval: (args: Arg[]): Peeled => ({
			script: args.every(({ value }) => value !== undefined) ? args.map(spelled).join(" ") : undefined,
			verdict: unknown("evaluates text as a command"),
		}),
		sudo: wrapper({ values: "-u -g -C -D -p" }, (options) => ({ ...withExports(options), verdict: PRIVILEGED })),
		doas: suspect({ values: "-u" }, PRIVILEGED),
		setsid: suspect({}, RUNS),
		ionice: suspect({ values: "-c -n" }, RUNS),
		flock: suspect({ values: "-w" }, RUNS, 1),
		busybox: suspect({}, RUNS),
		npx: packageRunner,
		bunx: packageRunner,
	}),
);
