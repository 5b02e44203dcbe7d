// Git's subcommands. What a repo's own configuration can add to a read is dealt with by the `git` in ../../bin.
import { findFlag, flagValues, type Options } from "../options.ts";
import { CHANGES, type Rule } from "../rules.ts";
import { READ, unknown, type Verdict, write } from "../verdict.ts";

const SHOWS: Rule = {
	switches: `-p -u -s -w -r -z -i --stat --shortstat --numstat --name-only --name-status --oneline --follow --cached --staged
		--all --graph --decorate --no-color --color --patch --quiet --short --porcelain --text --error-unmatch
		-0 -1 -2 -3 -4 -5 -6 -7 -8 -9`,
	writes: "--output",
	runs: "--ext-diff --textconv --filters --help",
};

const FILTERS = "--contains --no-contains --merged --no-merged --points-at";

/** `git branch` and `git tag` create what they are given, unless a flag turns it into a pattern or a filter. */
const listing = (switches: string, writes: string): Rule => ({
	values: "--sort --format",
	switches: `${switches} ${FILTERS} -l --list -i --ignore-case --color --no-color --column --no-column`,
	writes,
	closed: true,
	check: (options) =>
		options.operands.length > 0 && !findFlag(options, `-l --list -n ${FILTERS}`) ? write("creates a ref") : undefined,
});

function checkConfig(options: Options): Verdict | undefined {
	const [first, second] = options.operands;
	// Git stops at the first operand, so in `git config a.b --list` the flag is a value.
	if (options.flags.some(({ name }) => /^(--get|--list$|-l$)/.test(name))) return undefined;
	if (/^(get|list)$/.test(first?.value ?? "")) return undefined;
	return second || !first?.value?.includes(".") ? write("changes git's configuration") : undefined;
}

const dryRun = (switches: string): Rule => ({ switches: `--dry-run ${switches}`, needs: "--dry-run -n", closed: true });

const HARMLESS_SETTING =
	/^(color\.[\w.]+=\w*|core\.(quotepath=\w*|pager=(cat)?|abbrev=\w+)|pager\.\w+=false|diff\.(renames|noprefix|algorithm|context)=\w+|log\.(date|decorate)=\w+)$/i;

export const GIT: Rule = {
	values: "-C -c --git-dir --work-tree",
	switches: "-P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects",
	closed: true,
	check: (options) =>
		flagValues(options, "-c").every(({ value }) => HARMLESS_SETTING.test(value ?? ""))
			? undefined
			: unknown("sets configuration with -c, which can make git run anything"),
	subcommands: {
		"- version status rev-parse merge-base ls-files ls-tree show-ref for-each-ref name-rev describe count-objects check-ignore check-attr check-ref-format check-mailmap cherry show-branch var patch-id":
			READ,
		"log show diff whatchanged shortlog blame annotate rev-list cat-file diff-tree diff-index diff-files range-diff":
			SHOWS,
		grep: {
			values: "-e -A -B -C",
			switches: "-n -i -l -w -E -F -c -I --text",
			runs: "-O --open-files-in-pager --textconv",
		},
		branch: listing(
			"-a -r -v --all --remotes --verbose --show-current --abbrev --no-abbrev",
			"-d -D -m -M -c -C -f -u --delete --move --copy --force --set-upstream-to --unset-upstream --edit-description",
		),
		tag: listing("-n -1 -2 -3 -4 -5 -6 -7 -8 -9 -0", "-d -a -s -f -m --delete --annotate --force"),
		config: {
			values: "-f --file --type --default",
			switches: `-l --list --get --get-all --get-regexp --get-urlmatch --local --global --system --worktree --show-origin
				--show-scope --name-only --bool --int --path -z --null --includes`,
			writes: "-e --edit --add --unset --unset-all --replace-all --rename-section --remove-section",
			closed: true,
			ordered: true,
			check: checkConfig,
		},
		remote: {
			switches: "-v --verbose",
			closed: true,
			subcommands: {
				"- get-url": READ,
				show: { outside: true, switches: "-n", closed: true },
				"add remove rm rename set-url set-head set-branches prune update": CHANGES,
			},
		},
		"ls-remote": { outside: true, switches: "-h -t -q --heads --tags --refs --symref --get-url --sort", closed: true },
		stash: {
			subcommands: { "list show": SHOWS, "- push pop apply drop clear save branch store": CHANGES },
			closed: true,
		},
		reflog: {
			...SHOWS,
			check: ({ operands }) =>
				operands.some(({ value }) => value === undefined || /^(expire|delete|drop|write)$/.test(value))
					? CHANGES
					: undefined,
		},
		worktree: { subcommands: { list: READ, "add remove move prune lock unlock repair": CHANGES }, closed: true },
		notes: { subcommands: { "- list show": READ, "add append copy edit merge remove prune": CHANGES }, closed: true },
		submodule: { subcommands: { "- status": READ, "add init update deinit sync": CHANGES }, closed: true },
		bisect: { subcommands: { log: READ, "start good bad new old skip reset run": CHANGES }, closed: true },
		"sparse-checkout": { subcommands: { list: READ, "init set add disable reapply": CHANGES }, closed: true },
		"symbolic-ref": { switches: "-q --quiet --short", writes: "-d --delete", closed: true, operands: 1 },
		"hash-object": { values: "-t", switches: "--stdin --no-filters", writes: "-w", closed: true },
		fsck: { writes: "--lost-found" },
		archive: { writes: "-o --output", check: () => unknown("can run a configured program") },
		"format-patch": { ...SHOWS, switches: "--stdout -1 -2 -3 -4 -5", needs: "--stdout", closed: true },
		apply: {
			switches: "--check --stat --numstat --summary -v --verbose -R --reverse",
			values: "-p",
			needs: "--check --stat --numstat --summary",
			writes: "--apply",
			closed: true,
		},
		clean: dryRun("-n -d -x -X -f"),
		"add rm mv": dryRun("-n -A -r -u --all --cached"),
		[`commit push pull fetch clone init checkout switch restore reset revert merge rebase cherry-pick am gc prune repack
			pack-refs maintenance update-ref update-index read-tree write-tree checkout-index commit-tree filter-branch
			replace mergetool stage`]: CHANGES,
	},
};
