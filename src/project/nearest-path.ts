import { folderOf } from "./files.ts";
import { nameOf, withoutExtension } from "./kinds.ts";
import { cheapest, likeness, typoDistance } from "./likeness.ts";
import { pathWords } from "./namesakes.ts";

const stemOf = (file: string): string => withoutExtension(nameOf(file)).toLowerCase();

/** The file that a mistaken path most likely meant: its name but for a slip, or else a like name in its folder. */
export function nearestPath(files: string[], wrong: string): string | undefined {
	const stem = stemOf(wrong);
	const words = pathWords(wrong);
	const nameWords = pathWords(nameOf(wrong));
	const [nearest] = cheapest(files, (file) => {
		const typos = typoDistance(stem, stemOf(file), stem.length < 6 ? 1 : 2);
		const isSibling = folderOf(file) === folderOf(wrong);
		if (typos === Infinity) return isSibling ? 3 + 1 / likeness(nameWords, pathWords(nameOf(file))) : Infinity;
		const otherName = nameOf(file) === nameOf(wrong) ? 0 : 0.1;
		return typos / 2 + otherName + (isSibling ? 0 : 1.3 - likeness(words, pathWords(file)));
	});
	return nearest;
}
