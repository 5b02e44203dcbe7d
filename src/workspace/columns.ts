// Text for a terminal, where a character may be two columns wide.
import { eastAsianWidth } from "get-east-asian-width";
import { clip } from "./text.ts";

/** One line, cut or padded to so many columns. */
export function fitColumns(text: string, columns: number): string {
	const characters = [...clip(text, columns)];
	const widthOf = (some: string[]): number =>
		some.reduce((sum, each) => sum + eastAsianWidth(each.codePointAt(0) ?? 0), 0);
	while (widthOf(characters) > columns) characters.splice(-2, 2, "…");
	return characters.join("") + " ".repeat(columns - widthOf(characters));
}
