// Archivers read only when they list, test, or write to standard output.
import { findFlag, flagValues } from "../options.ts";
import { CHANGES, compileRule, type Table } from "../rules.ts";
import { unknown, type Verdict } from "../verdict.ts";
import { type Arg, literal } from "../words.ts";

const judgeDashedTar = compileRule({
	values: "-f --file --exclude",
	switches: "-t -v -z -j -J -O -x --list --verbose --gzip --wildcards --to-stdout",
	writes: "-c -r -u -A --create --append --update --delete",
	needs: "-t --list -O --to-stdout",
	closed: true,
	check: (options) =>
		flagValues(options, "-f --file").some(({ value }) => (value ?? ":").includes(":"))
			? unknown("may name an archive on another host")
			: undefined,
});

/** Tar's first word is a cluster of flags even without a dash, and its `f` takes the next word wherever it stands. */
function judgeTar(args: Arg[]): Verdict {
	const [first, ...rest] = args;
	if (!first || first.prefix.startsWith("-")) return judgeDashedTar(args);
	const letters = first.value?.replace(/f(.*)/, "$1f");
	return letters ? judgeDashedTar([literal(`-${letters}`), ...rest]) : unknown("has flags that cannot be known");
}

export const ARCHIVES: Table = {
	tar: judgeTar,
	unzip: { switches: "-l -p -t -v -q -Z -1", needs: "-l -p -t -v -Z", closed: true, ordered: true },
	"gzip gunzip bzip2 bunzip2 xz unxz": {
		switches: "-c -d -l -t -v -9 --stdout --list --test --decompress",
		closed: true,
		check: (options) =>
			options.operands.length > 0 && !findFlag(options, "-c -l -t --stdout --list --test") ? CHANGES : undefined,
	},
	zip: CHANGES,
};
