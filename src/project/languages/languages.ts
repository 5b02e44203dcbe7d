// The languages whose imports the index follows. Files in any other are related by history and name alone.
import { extensionOf, kindOf } from "../kinds.ts";
import { docs } from "./docs.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import type { Language } from "./language.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";

const EXTENSIONS: [Language, string][] = [
	[javascript, "ts tsx mts cts js jsx mjs cjs vue svelte astro"],
	[python, "py pyi"],
	[go, "go"],
	[rust, "rs"],
];
const BY_EXTENSION = new Map(
	EXTENSIONS.flatMap(([language, list]) => list.split(" ").map((extension) => [extension, language] as const)),
);

export function languageOf(file: string): Language | undefined {
	return BY_EXTENSION.get(extensionOf(file)) ?? (kindOf(file) === "doc" ? docs : undefined);
}
