// What paths say about which files belong together.

import type { IndexedFiles } from "./indexed-file.ts";
import { extensionOf, kindOf, withoutExtension } from "./kinds.ts";
import { cheapest, likeness } from "./likeness.ts";
import { partsOf, termOf, wordsOf } from "./terms.ts";

const MAX_NAMESAKES = 5;

export function pathWords(file: string): Set<string> {
	return new Set(
		wordsOf(withoutExtension(file))
			.flatMap(partsOf)
			.map((part) => termOf(part)),
	);
}

/** Files of one name but different roles belong together: a source and its test, its header, its styles or its doc. */
const roleOf = (file: string): string => `${kindOf(file)} ${extensionOf(file)}`;

/** Of each role, the files whose paths are most like this one's. */
function closest(file: string, group: string[]): string[] {
	const words = pathWords(file);
	const others = Map.groupBy(group, roleOf);
	others.delete(roleOf(file));
	const unlikeness = (other: string): number => -likeness(words, pathWords(other));
	return [...others.values()].flatMap((files) => cheapest(files, unlikeness).slice(0, MAX_NAMESAKES));
}

/** Where many files share a name, two are namesakes only if each is the other's closest. */
export function readNamesakes(files: IndexedFiles): (file: string) => string[] {
	const bySubject = Map.groupBy(files.keys(), (file) => files.get(file)?.subject);
	return (file) => {
		const group = bySubject.get(files.get(file)?.subject) ?? [];
		return closest(file, group).filter((other) => closest(other, group).includes(file));
	};
}
