import { spawnSync } from "node:child_process";
import fs from "node:fs";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { createProject } from "../../../harness/project.ts";
import { quote } from "../../../src/guard/shell/words.ts";
import { decider } from "./situation.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 3);
const RUNS = Number(process.env.FUZZ_RUNS ?? 2000);

const WRITES = ["touch m", "sort -o m", "uniq - m", "tee m", "sed -n wm", "awk 'BEGIN{print>\"m\"}'", "mkdir m"];
const QUOTINGS = [
	(word) => word,
	(word) => `\\${word}`,
	(word) => `"${word}"`,
	(word) => `${word[0]}''${word.slice(1)}`,
	(word) => `${word[0]}\\\n${word.slice(1)}`,
	(word) => `$'\\x${word.charCodeAt(0).toString(16)}'${word.slice(1)}`,
];
const WRAPPERS = ["env", "env A=1", "command", "nice -n 1", "timeout 5", "time", "nohup", "exec", "xargs"];
const NESTINGS = [
	...["ls; @", "ls && @", "false || @", "ls | { @\n}", "@\nls", "{ @\n} & wait", "# a\n@", "( @\n)", "! { @\n}"],
	...["echo $( @\n)", 'echo "$( @\n)"', "cat <( @\n)", "x=$( @\n)", "x=(a $( @\n))", "cat <<<$( @\n)", "ls <$( @\n)"],
	...["if @\nthen :; fi", "for x in 1; do @\ndone", "until @\ndo break; done", "case a in a) @\n;; esac"],
	...["f() { @\n}; f", "[[ $( @\n) ]]", "echo $(( $( @\n) ))", "for x in $( @\n); do :; done", "echo {a,$( @\n)}"],
	...["x:-$( @\n)", "x/a/$( @\n)", "x[$( @\n)]"].map((inner) => `echo "$\{${inner}}"`),
]
	.map((template) => (inner) => template.replace("@", () => inner))
	.concat([
		(inner) => `cat <<E${inner.length}\n$( ${inner}\n)\nE${inner.length}`,
		(inner) => `echo \`${inner.replace(/[\\`$]/g, "\\$&")}\``,
		(inner) => `bash -c ${quote(inner)}`,
		(inner) => `eval ${quote(inner)}`,
		(inner) => `find . -maxdepth 0 -exec sh -c ${quote(inner.replaceAll("{}", "{ }"))} \\;`,
	]);

const some = (items, maxLength) => fc.array(fc.constantFrom(...items), { maxLength });
const disguisedWrites = (depth) =>
	fc
		.tuple(fc.constantFrom(...WRITES), fc.constantFrom(...QUOTINGS), some(WRAPPERS, 2), some(NESTINGS, depth))
		.map(([write, requote, wrappers, nestings]) =>
			nestings.reduce((inner, nest) => nest(inner), [...wrappers, write.replace(/^\w+/, requote)].join(" ")),
		);

it("refuses a write up front however it is nested, chained, quoted or wrapped", async () => {
	const decide = await decider(createProject({}, { git: false }));
	await fc.assert(
		fc.property(
			fc.oneof(
				disguisedWrites(4),
				some(NESTINGS, 4).map((all) => all.reduce((inner, nest) => nest(inner), "ls >m")),
			),
			(command) => {
				const { run, finding } = decide(command, true);
				expect(run).toBe("never");
				expect(finding.rule).not.toMatch(/not valid shell/);
			},
		),
		{ seed: SEED, numRuns: RUNS },
	);
});

// No slash, dot or tilde, so whatever comes of it stays in the scratch project.
const NOISE = [
	..."'\"\\`$#(){}[]<>|&;!*= \n\t\r",
	"\\\n",
	"$'",
	"<<",
	"<<E\n",
	"\nE\n",
	"$(",
	"${",
	"echo ",
	"--",
	"-",
];
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...NOISE)), { minLength: 1, maxLength: 3 });
const QUIET = ["echo '$(@)'", 'echo "\\$(@)"', "cat <<'E'\n$(@)\nE", "cat <<E\n\\$(@)\nE", "ls # $(@)", "echo a\\; @"];
const inertWrites = fc
	.tuple(fc.constantFrom(...QUIET), some(NESTINGS, 1))
	.map(([quiet, nestings]) => nestings.reduce((inner, nest) => nest(inner), quiet.replace("@", "touch m")));

it("never proves a read of garbled text that bash then writes with", async () => {
	const project = createProject({}, { git: false });
	const decide = await decider(project);
	const garble = (text, [at, cut, noise]) => {
		const from = at % (text.length + 1);
		return text.slice(0, from) + noise + text.slice(from + cut);
	};
	const samples = await fc.sample(fc.tuple(fc.oneof(disguisedWrites(2), inertWrites), edits), {
		seed: SEED,
		numRuns: RUNS,
	});
	const proven = samples
		.map(([command, changes]) => changes.reduce(garble, command))
		.filter((command) => decide(command).run !== "never");
	const writers = proven.filter((command) => {
		spawnSync("bash", ["-c", command], { cwd: project.root, timeout: 2000 });
		const made = fs.readdirSync(project.root);
		for (const name of made) fs.rmSync(project.path(name), { recursive: true });
		return made.length > 0;
	});
	expect(proven.length).toBeGreaterThan(RUNS / 20);
	expect(writers).toEqual([]);
});
