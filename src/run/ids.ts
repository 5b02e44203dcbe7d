// A run's id is `<time>-<project>-<random>`.

export function isRunId(text: string): boolean {
	return /^[0-9a-z]{9}-[0-9a-f]{10}-[0-9a-f]{8}$/.test(text);
}

export function projectOfRun(id: string): string {
	return id.slice(10, 20);
}

/** The end of an id, which every command accepts for the whole. */
export function shortId(id: string): string {
	return id.slice(-8);
}
