// What the index needs from a language. Scanning is by pattern, not by parser: it must get through thousands of files a
// second and through half-written ones, and a wrong guess costs only a line in a ranked list.

/** What a file says, whatever other files exist. */
export interface Facts {
	/** What it imports or names, in a form that its language's resolver understands. */
	mentions: string[];
	/** The symbols that it exports; for a doc, its headings. */
	names: string[];
}

export interface Layout {
	files: ReadonlyMap<string, unknown>;
	names(file: string): string[];
	read(file: string): string;
}

/** The project's files that a mention in `file` stands for. */
export type Resolver = (file: string, mention: string) => readonly string[];

export interface Language {
	scan(text: string, file: string): Facts;
	resolver(layout: Layout): Resolver;
}

/** The first group that took part in each match. */
export function captures(text: string, pattern: RegExp): string[] {
	return Array.from(text.matchAll(pattern), (match) => match.find((group, index) => index > 0 && group) ?? "");
}

/** The first of the candidates that exists, as a resolver's answer. */
export function firstOf({ files }: Layout, candidates: string[]): string[] {
	const found = candidates.find((file) => files.has(file));
	return found ? [found] : [];
}
