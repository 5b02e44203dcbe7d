// Keeps keys out of logs. Only keys that this process knows are taken out of plans and prompts: guessing from the
// look of a word would mangle a plan that speaks of tokens, hashes or passwords.
export const MASK = "[redacted]";
const keys = new Set<string>();

/** A placeholder such as `ollama` or `not-needed` guards nothing, and may well be a word of the plan. */
export function isDistinctive(key: string): boolean {
	return key.length >= 16 || (key.length >= 8 && /\d/.test(key));
}

export function knowKey(key: string | undefined): void {
	if (key) keys.add(key);
}

for (const [name, value] of Object.entries(process.env)) if (name.endsWith("_API_KEY")) knowKey(value);

export const knownKeys = (): string[] => [...keys].filter(isDistinctive);

export function redactKeys(text: string): string {
	return knownKeys().reduce((rest, key) => rest.replaceAll(key, MASK), text);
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
