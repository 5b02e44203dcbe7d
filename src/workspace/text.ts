import { stripVTControlCharacters } from "node:util";

/** Text from a repo or a model, made inert for a terminal. Line breaks and tabs stay. */
export function printable(text: string): string {
	return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** `printable`, on one line. */
export function oneLine(text: string): string {
	return printable(text).replace(/\s+/g, " ").trim();
}

/** "1 step", "2 steps". */
export function count(n: number, noun: string): string {
	return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** `oneLine`, cut to `length` characters. */
export function clip(text: string, length: number): string {
	const line = [...oneLine(text.slice(0, length * 8))];
	return line.length > length ? `${line.slice(0, length - 1).join("")}…` : line.join("");
}

export function escapeRegExp(text: string): string {
	return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** "a, b, c and 2 more". */
export function listSome(names: string[], most = 5): string {
	const shown = names.slice(0, most).map(oneLine).join(", ");
	return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** As many of the lines as fit, and then a count of the others. `render` runs only for those that may be shown. */
export function fitLines<T>(items: T[], budget: number, render: (item: T) => string): string {
	const lines: string[] = [];
	let used = 0;
	for (const item of items) {
		const line = render(item).slice(0, budget);
		used += line.length + 1;
		if (used > budget + 1) return [...lines, `(${items.length - lines.length} more lines)`].join("\n");
		lines.push(line);
	}
	return lines.join("\n");
}
