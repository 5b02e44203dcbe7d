// The secrets that a project's commands may print: the values of secret-looking variables, in our environment and in the
// project's `.env` files, and the keys in its other secret files.
import { readFileSync, statSync } from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import { isSecret } from "../project/secrets.ts";
import { listFolder } from "../workspace/folders.ts";
import { isDistinctive, knownKeys, MASK } from "../workspace/redact.ts";
import { escapeRegExp } from "../workspace/text.ts";
import { findRepository, listUntracked } from "./repository.ts";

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
/** In a file such as `.npmrc` or `server.key`. */
const KEY = /[\w+-]{20,}/g;
const MIN_SECRET_LENGTH = 6;
const MAX_FILE_BYTES = 1 << 17;
const MAX_FOLDERS = 1000;

const isSecretName = (name: string): boolean => SECRET_NAME.test(name) && !NAME_OF_A_PLACE.test(name);

/** By folder. Git takes as long to find them as a quick check takes to run. */
const found = new Map<string, { at: number; folders: Promise<string[]> }>();
const FRESH_MS = 30_000;

/** For when new ones have been brought. */
export const forgetSecretFiles = (): void => found.clear();

const isEnvFile = (file: string): boolean => /^\.env|\.env$|^\.dev\.vars/.test(path.basename(file));

/** The folders of the repo that holds `cwd` in which secret files may lie. */
async function findFolders(cwd: string): Promise<string[]> {
	const top = (await findRepository(cwd))?.top;
	if (!top) return [];
	const untracked = await listUntracked(top).catch(() => []);
	const folders = [...untracked.filter(isSecret).map(path.dirname), ...untracked];
	return [...new Set([top, ...folders.slice(0, MAX_FOLDERS).map((name) => path.join(top, name))])];
}

function textOf(file: string): string {
	try {
		const stat = statSync(file);
		return stat.isFile() && stat.size <= MAX_FILE_BYTES ? readFileSync(file, "utf8") : "";
	} catch {
		return "";
	}
}

/** The texts of the secret files, by path, for commands that run in `cwd`. */
export async function secretFiles(cwd: string): Promise<Map<string, string>> {
	const known = found.get(cwd);
	const latest = known && known.at > Date.now() - FRESH_MS ? known : { at: Date.now(), folders: findFolders(cwd) };
	found.set(cwd, latest);

	const files = [...new Set([cwd, ...(await latest.folders)])].flatMap((folder) =>
		listFolder(folder).flatMap((name) => (isSecret(name) ? path.join(folder, name) : [])),
	);
	return new Map(files.map((file) => [file, textOf(file)]));
}

/** The values in those `files` and in our environment. One of several lines is given line by line. */
export function secretValues(files: Map<string, string>): string[] {
	const variables = [...files].flatMap(([file, text]) => (isEnvFile(file) ? Object.entries(parseEnv(text)) : []));
	const values = [...Object.entries(process.env), ...variables].flatMap(([name, value = ""]) => [
		...(isSecretName(name) ? value.split(/\r?\n/) : []),
		...(value.match(PASSWORD_IN_URL) ?? []).filter(isDistinctive),
	]);
	const keys = [...files].flatMap(([file, text]) => (isEnvFile(file) ? [] : (text.match(KEY) ?? [])));
	const all = [...values, ...keys.filter((key) => /\d/.test(key)), ...knownKeys()];
	return [...new Set(all)].filter((value) => value.trim().length >= MIN_SECRET_LENGTH);
}

/** Whether it has a stretch that changes between letters and digits, or between cases, more often than words do. */
export function looksRandom(text: string): boolean {
	const changes = (word: string, kind: RegExp): number => (word.match(kind)?.length ?? 1) - 1;
	const isRandom = (word: string): boolean =>
		changes(word, /\d+|\D+/g) >= 2 || changes(word, /[A-Z]+|[^A-Z]+/g) > word.length / 2.5;
	return text.match(/[A-Za-z\d]{8,}/g)?.some(isRandom) === true;
}

/** Whether the text of a file with a secret's name has only settings, as an `.npmrc` with `save-exact=true` does. */
export function hasOnlySettings(text: string): boolean {
	const settings = [...text.matchAll(/([\w-]+)"?[ \t]*[=:][ \t]*"?([^\s"]+)/g)];
	const isSecretSetting = ([, name = "", value = ""]: string[]): boolean =>
		isSecretName(name.replaceAll("-", "_")) && !value.startsWith("$");
	return settings.length > 0 && !settings.some(isSecretSetting) && !looksRandom(text) && !text.match(PASSWORD_IN_URL);
}

/** An agent may move or delete a secret file, and what it held stays secret. */
const seen = new Set<string>();

async function maskOf(cwd: string, isTaken: (value: string) => boolean): Promise<(output: string) => string> {
	for (const value of secretValues(await secretFiles(cwd))) seen.add(value);
	const spellings = [...seen]
		.filter(isTaken)
		.flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())])
		.sort((a, b) => b.length - a.length);
	const known = new RegExp([...new Set(spellings)].map(escapeRegExp).join("|"), "g");
	return (output) => (spellings.length ? output.replace(known, MASK) : output);
}

/** For the output of a check: the known values, and whatever looks like one. */
export async function maskForCheck(cwd: string): Promise<(output: string) => string> {
	const maskKnown = await maskOf(cwd, () => true);
	return (output) =>
		maskKnown(output)
			.replace(PASSWORD_IN_URL, MASK)
			.replace(ASSIGNMENT, (line, start: string, name: string) => (isSecretName(name) ? start + MASK : line));
}

/** An agent reads source code with its commands, and would copy a wrong guess into its work. So this guesses nothing. */
export function maskForAgent(cwd: string): Promise<(output: string) => string> {
	return maskOf(cwd, isDistinctive);
}
