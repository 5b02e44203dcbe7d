// Keeps keys out of logs. Only keys that this process knows are taken out of plans and prompts: guessing from the
// look of a word would mangle a plan that speaks of tokens, hashes or passwords.
import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import { escapeRegExp } from "./text.ts";

const MASK = "[redacted]";
const keys = new Set<string>();

/** A placeholder such as `ollama` or `not-needed` guards nothing, and may well be a word of the plan. */
function isDistinctive(key: string): boolean {
	return key.length >= 16 || (key.length >= 8 && /\d/.test(key));
}

export function knowKey(key: string | undefined): void {
	if (key) keys.add(key);
}

for (const [name, value] of Object.entries(process.env)) if (name.endsWith("_API_KEY")) knowKey(value);

export function redactKeys(text: string): string {
	return [...keys].filter(isDistinctive).reduce((rest, key) => rest.replaceAll(key, MASK), text);
}

/** For errors and notes, which nobody executes: also what is very likely some other key. */
export function redactLikelyKeys(text: string): string {
	return redactKeys(text).replace(
		/(?:(?<=\bBearer )|\b(?:sk|gh[pousr]|github_pat)[-_])(?=[\w.-]{0,60}[\d*])[\w.*-]{12,}|(?<=:\/\/)[^\s/@]+(?=@)/g,
		MASK,
	);
}

/** A provider's error may echo the request's key, however short that is. */
export function redactProviderError(text: string): string {
	return [...keys]
		.filter((key) => key.length >= 4)
		.reduce((rest, key) => rest.replaceAll(key, MASK), redactLikelyKeys(text));
}

const SECRET_WORD =
	"TOKEN|SECRET|PASSWORD|PASSWD|PASS|PASSPHRASE|KEY|CREDENTIAL|AUTH|AUTHORIZATION|DSN|PAT|COOKIE|WEBHOOK";
const SECRET_NAME = new RegExp(
	`(^|_)(${SECRET_WORD})S?(_|$)|(TOKEN|SECRET|PASSWORD|APIKEY|_PWD|CONNECTION_?STRING)$|(DATABASE|DB|REDIS|MONGO(DB)?)_UR[LI]$`,
	"i",
);
/** These say where a secret is, or what it is called. */
const NAME_OF_A_PLACE = /_(FILE|PATH|DIR|SOCK|NAME|HOST|HEADER|TYPE|PREFIX)$|^GIT_CONFIG_KEY_/i;
const PASSWORD_IN_URL = /(?<=:\/\/[^\s/@:]{0,200}:)[^\s/@]{1,500}(?=@)/g;
const ASSIGNMENT = /^((?:export |declare -x )?([A-Z][A-Z\d_]{0,100})=)(\S.*)$/gm;
const MIN_SECRET_LENGTH = 6;
const MAX_ENV_FILE_BYTES = 1 << 20;

const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !NAME_OF_A_PLACE.test(name);

/** The variables of `.env` and its like, which a project's own tools load. */
function variablesIn(folder: string): [string, string?][] {
	try {
		const names = readdirSync(folder).filter((name) => /^\.env(\.(?!example|sample|template|dist).*)?$/.test(name));
		return names.flatMap((name) => {
			const stat = statSync(path.join(folder, name), { throwIfNoEntry: false });
			if (!stat?.isFile() || stat.size > MAX_ENV_FILE_BYTES) return [];
			return Object.entries(parseEnv(readFileSync(path.join(folder, name), "utf8")));
		});
	} catch {
		return [];
	}
}

/** Gives a function that masks secrets in what a command has printed, having run in `folder` with our environment. */
export function secretsIn(folder: string): (output: string) => string {
	const values = [...Object.entries(process.env), ...variablesIn(folder)].flatMap(([name, value = ""]) => [
		...(isSecretName(name) ? value.split(/\r?\n/) : []),
		...(value.match(PASSWORD_IN_URL) ?? []).filter(isDistinctive),
	]);
	const spellings = [...values, ...[...keys].filter(isDistinctive)]
		.filter((value) => value.trim().length >= MIN_SECRET_LENGTH)
		.flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])
		.sort((a, b) => b.length - a.length);
	const known = spellings.length ? new RegExp([...new Set(spellings)].map(escapeRegExp).join("|"), "g") : undefined;

	return (output) =>
		(known ? output.replace(known, MASK) : output)
			.replace(PASSWORD_IN_URL, MASK)
			.replace(ASSIGNMENT, (line, start: string, name: string) => (isSecretName(name) ? start + MASK : line));
}
