// Programs that fetch. They run outside the sandbox, so only listed flags pass, and no method but GET and HEAD.
import { flagValues, type Options } from "../options.ts";
import { CHANGES, type Rule, type Table } from "../rules.ts";
import { isSink } from "../syntax.ts";
import { READ_OUTSIDE, unknown, type Verdict, worst, write } from "../verdict.ts";
import { isInScratch } from "../words.ts";

/** Without a scheme, curl picks the protocol by the host's first label. */
const WEB_ADDRESS = /^(https?:\/\/|(?!(ftp|dict|ldap|imap|smtp|pop3)\.)[a-z\d][a-z\d.-]*(:\d+)?(\/|$))/i;

function checkMethod(options: Options, flags: string): Verdict | undefined {
	const isRead = flagValues(options, flags).every(({ value }) => value === "GET" || value === "HEAD");
	return isRead ? undefined : write("sends a request other than GET or HEAD");
}

function checkOutput(options: Options, flags: string): Verdict | undefined {
	const file = flagValues(options, flags).find((arg) => arg.value !== "-" && !isSink(arg));
	return file && (isInScratch(file) ? unknown("saves a file") : write(`saves to ${file.text}`));
}

function checkRequest({ flags, operands }: Options): Verdict | undefined {
	// A line break in a header would start a second request, `@` reads a file, and `%output` writes one.
	const isOdd = flags.some(({ value: arg }) => arg && /^@|[\r\n]|%output|method-override/i.test(arg.value ?? "@"));
	if (isOdd) return unknown("has a flag whose value could change the request");
	const isWeb = operands.every(({ value, prefix }) =>
		WEB_ADDRESS.test(value ?? (prefix.includes("://") ? prefix : "")),
	);
	return isWeb ? undefined : unknown("names an address that may not be HTTP");
}

const CURL: Rule = {
	values: `-H -A -e -m -r -u -w -X -o -D --header --user-agent --referer --max-time --connect-timeout --range --user --retry
		--max-redirs --write-out --request --output --dump-header`,
	switches: `-s -S -L -f -i -I -k -v -g -G -N -4 -6 --silent --show-error --location --fail --fail-with-body --include --head
		--insecure --verbose --compressed --globoff --get --http1.1 --http2 --no-progress-meter`,
	writes: `-d -F -T -O -J -c --data --data-raw --data-binary --data-ascii --data-urlencode --json --form --form-string
		--upload-file --remote-name --cookie-jar`,
	closed: true,
	outside: true,
	check: (options) =>
		worst(READ_OUTSIDE, [
			checkMethod(options, "-X --request"),
			checkOutput(options, "-o --output -D --dump-header"),
			checkRequest(options),
		]),
};

const WGET: Rule = {
	values: "-O -T -t -U --output-document --timeout --tries --header --user-agent",
	switches: "-q -S --quiet --spider --server-response --no-check-certificate",
	writes: "-o -a --post-data --post-file --method",
	needs: "-O --output-document --spider",
	closed: true,
	outside: true,
	check: (options) => checkOutput(options, "-O --output-document") ?? checkRequest(options),
};

const GH_READS: Rule = { outside: true, runs: "-w --web", waits: "--watch" };

const GH: Rule = {
	closed: true,
	subcommands: {
		"pr issue repo run workflow release gist label cache ruleset": {
			values: "-R --repo",
			closed: true,
			subcommands: {
				"list ls view status diff checks": GH_READS,
				[`create edit close reopen merge comment review ready delete checkout clone fork sync rename archive rerun cancel
					run enable disable upload download lock unlock transfer`]: CHANGES,
			},
		},
		"search status": GH_READS,
		auth: { subcommands: { status: { outside: true, closed: true }, "login logout refresh": CHANGES }, closed: true },
		api: {
			values: "-X --method -H --header -q --jq -t --template -f -F --field --raw-field",
			switches: "-i --include --paginate --slurp --silent",
			writes: "--input",
			closed: true,
			outside: true,
			check: checkApi,
		},
	},
};

/** Fields turn the request into a POST, unless it is told to stay a GET. */
function checkApi(options: Options): Verdict | undefined {
	const hasFields = options.flags.some(({ name }) => /^(-[fF]|--(raw-)?field)$/.test(name));
	const staysGet = flagValues(options, "-X --method").length > 0;
	return hasFields && !staysGet ? write("sends a POST request") : checkMethod(options, "-X --method");
}

export const NETWORK: Table = {
	curl: CURL,
	wget: WGET,
	gh: GH,
	"host nslookup": READ_OUTSIDE,
	dig: { outside: true, values: "-t -x -p", closed: true },
};
