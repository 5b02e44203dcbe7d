// The shell's builtins and the standard tools.
import { findFlag, type Options, parseOptions, setOf } from "../options.ts";
import { CHANGES, compileRule, type Judge, type Table } from "../rules.ts";
import { isSink } from "../syntax.ts";
import { READ_SYNTAX } from "../variables.ts";
import { READ, READ_OUTSIDE, unknown, unsure, type Verdict, write } from "../verdict.ts";
import { type Arg, isInScratch, mayBeFlag } from "../words.ts";

const SCRATCH = unknown("writes to the scratch folder");
const WAITS = write("waits on a terminal");

/** Writes what `targets` picks from its operands. The sandbox has a scratch folder where that may be done. */
const writesTo =
	(targets: (operands: Arg[]) => Arg[]): Judge =>
	(args) => {
		const files = targets(parseOptions(args, {}).operands);
		return files.length > 0 && files.every(isInScratch) ? SCRATCH : write("changes files");
	};

/** `test -v 'a[$(rm x)]'` runs the substitution. */
function judgeTest(args: Arg[]): Verdict {
	const risky = args.find((arg, at) => {
		const mayNameVariable = arg.value === "-v" || mayBeFlag(arg);
		const next = args[at + 1];
		return mayNameVariable && (arg.many || (next && (next.value ?? "[").includes("[")));
	});
	return risky ? unsure(risky) : READ;
}

/** With `-v`, or `%n` in its format, printf assigns to a variable. */
const judgePrintf: Judge = (args) => {
	const [format, ...rest] = args.filter(({ value }) => value !== "--");
	const mayAssign =
		format && (rest.length > 0 || format.many) && /^-v|%[-+ #\d.*]*[hlLjzt]*n/.test(format.value ?? "-v");
	return mayAssign ? unknown("may assign to a variable") : READ;
};

const judgeSet: Judge = (args) =>
	args.every(({ value }) => /^([-+][euxo]+|pipefail|errexit|nounset|xtrace)$/.test(value ?? ""))
		? READ
		: unknown("changes how the shell behaves");

/** A BSD-style `e`, or `-E`, shows each process's environment. */
function checkPs({ flags, operands }: Options): Verdict | undefined {
	const columns = flags.some(({ value }) => value && /env/i.test(value.value ?? "env"));
	// After a dash, ps falls back to the BSD style when `-x` is among the letters.
	const isBsd = flags.some(({ name }) => name === "-x") || operands.length > 0;
	const hasE =
		operands.some(({ value }) => /e/i.test(value ?? "e")) || (isBsd && flags.some(({ name }) => name === "-e"));
	return columns || hasE ? unknown("would show the environment of other processes") : undefined;
}

const judgeTee: Judge = (args) =>
	args.every((arg) => isSink(arg) || arg.value === "-a") ? READ : writesTo((files) => files)(args);

/** Xxd has no clusters, so `-ps` takes no value; and whatever follows its input is its output. */
const judgeXxd: Judge = (args) => {
	const words = args.map(({ value }) => value?.replace(/\s/g, "_") ?? "?").join(" ");
	const readsOne = /^(-[lscg] ?-?\d\w* |-(ps?|[abeiru]) )*(\S+ )?$/.test(args.length > 0 ? `${words} ` : "");
	const open = args.find((arg) => arg.many || mayBeFlag(arg));
	if (!readsOne) return write("writes its second operand");
	return open ? unsure(open) : READ;
};

const judgeTreeFlags = compileRule({ writes: "-o -R" });

/** Each letter of a cluster may take one of the next words as its value, even a `--`. */
const judgeTree: Judge = (args) => judgeTreeFlags(args.filter(({ value }) => value !== "--"));

export const SYSTEM: Table = {
	[`cat head tac nl wc cut tr paste join comm cmp diff fold fmt expand unexpand rev column od hexdump strings seq expr
		factor numfmt tsort look pr grep egrep fgrep zgrep zcat bzcat xzcat zipinfo jq ls dir stat du readlink realpath basename
		dirname pwd cksum sum md5sum md5 sha1sum sha256sum sha512sum shasum b2sum echo true false : yes sleep cd pushd popd dirs
		exit return break continue shift type which whereis printenv uname arch whoami id groups nproc getconf locale cal tty
		free lscpu lsb_release sw_vers bc`]: READ,
	"df uptime who w pidof pstree netstat": READ_OUTSIDE,
	"test [": judgeTest,
	printf: judgePrintf,
	set: judgeSet,
	shopt: {
		switches: "-s -u",
		closed: true,
		check: ({ operands }) => {
			const other = operands.find(({ value }) => !setOf("globstar dotglob").has(value ?? ""));
			return other && unknown("changes how the shell behaves");
		},
	},
	read: { ...READ_SYNTAX, closed: true },
	"export wait": { closed: true },
	tee: judgeTee,
	tail: (args) =>
		findFlag(parseOptions(args, { values: "-n -c" }), "-f -F --follow") ? write("would never end with -f") : READ,
	sort: {
		values: "-k -t -S --key --field-separator",
		switches: "-n -r -u -h -V -f -z -s",
		writes: "-o --output",
		runs: "-T --temporary-directory --compress-program",
	},
	shuf: { values: "-n -i", writes: "-o --output" },
	"base64 base32": { values: "-w", switches: "-d", writes: "-o --output" },
	iconv: { values: "-f -t", writes: "-o --output" },
	uniq: { values: "-f -s -w", switches: "-c -d -D -u -i -z --count --repeated --unique", closed: true, operands: 1 },
	xxd: judgeXxd,
	tree: judgeTree,
	file: { switches: "-b -i", writes: "-C --compile" },
	rg: {
		values: "-e -g -t -T -A -B -C -m -r --regexp --glob --type --max-count --replace",
		switches: "-n -i -l -c -w -o -F -S -U -q -v --hidden --files --no-heading --pretty",
		runs: "--pre --hostname-bin",
	},
	"fd fdfind": { values: "-e -t -d -E", switches: "-H -I --exclude", runs: "-x -X --exec --exec-batch" },
	"bat batcat": {
		values: "-r -l --line-range --language --style --paging --color",
		switches: "-n -p -A -P --plain --number",
		closed: true,
		check: ({ operands, flags }) =>
			operands[0]?.value === "cache" || flags.some(({ name, value }) => name === "--paging" && value?.value !== "never")
				? unknown("builds a cache or starts a pager")
				: undefined,
	},
	"eza exa lsd tokei": READ,
	"less more": {
		switches: "-N -R -S -F -X",
		writes: "-o -O --log-file",
		closed: true,
		check: ({ operands }) => (operands.some(({ prefix }) => prefix.startsWith("+")) ? WAITS : undefined),
	},
	yq: {
		values: "-o -p -I",
		switches: "-r -c -e -y -P --output-format",
		writes: "-i -s --inplace --in-place --split-exp",
		closed: true,
		check: ({ operands }) => operands.filter(({ value }) => /system/.test(value ?? "")).map(unsure)[0],
	},
	date: {
		values: "-d -r --date --reference",
		switches: "-u -R -I --utc --iso-8601 --rfc-3339 -Iseconds",
		writes: "-s --set",
		closed: true,
		check: ({ operands }) => (operands.every(({ prefix }) => prefix.startsWith("+")) ? undefined : CHANGES),
	},
	hostname: { switches: "-s -f -i -I", closed: true, operands: 0 },
	ps: {
		values: "-o -p -u -U -C --sort --pid --ppid --format",
		switches: "-e -f -F -l -a -A -x -w -H -L --forest --no-headers",
		closed: true,
		outside: true,
		check: checkPs,
	},
	pgrep: { values: "-u -P", switches: "-a -f -l -x -c -i -n -o", closed: true, outside: true },
	lsof: { outside: true, runs: "-D", waits: "-r" },
	ss: { switches: "-t -u -l -n -p -a -s -4 -6", closed: true, outside: true },
	top: (args) => (/^-b ?-?n ?\d+$|^-l ?\d+$/.test(args.map(({ text }) => text).join(" ")) ? READ_OUTSIDE : WAITS),
	patch: { values: "-p -i", switches: "--dry-run -R -s", needs: "--dry-run", closed: true },
	"rm rmdir mv mkdir touch unlink shred mkfifo split csplit": writesTo((files) => files),
	"cp ln link install rsync chmod chown chgrp truncate": writesTo((files) => files.slice(-1)),
	dd: (args) => (args.some(({ prefix }) => prefix.startsWith("of=")) ? CHANGES : unknown("is not known to only read")),
	"rename sponge scp mknod mount umount mkfs chattr su passwd useradd reboot shutdown halt poweroff": CHANGES,
	// In the sandbox, `kill $!` and `kill %1` can end only what the command itself started.
	kill: (args) =>
		args.some(({ text }) => /^"?[$%]/.test(text)) ? unknown("signals a process") : write("signals processes"),
	"pkill killall": write("signals processes"),
	"vi vim nvim view nano pico emacs ed ex code subl open xdg-open htop btop watch": WAITS,
};
