// Rust. A mention is a path such as `crate::a::B`, which leads to the deepest module file on its way.
import { folderOf, joinPath, upwardFrom } from "../files.ts";
import { nameOf, withoutExtension } from "../kinds.ts";
import { memoize } from "../memoize.ts";
import { captures, firstOf, type Language } from "./language.ts";

const COMMENT = /(?:^|[ \t])\/\/.*/gm;
const USE = /^([ \t]*)(?:pub(?:\([\w :]+\))? )?use ([\w\s:{},*#]+)/gm;
const MODULE = /^[ \t]*(?:#\[.*\] )?(?:pub(?:\([\w :]+\))? )?mod (?:r#)?(\w+);/gm;
const INLINE_PATH = /(?<![\w:]|use )([a-z_]\w*(?:::\w+)+)/g;
const DEFINITION =
	/^pub(?:\([\w :]+\))? (?:(?:async|unsafe|const) )*(?:fn|struct|enum|trait|type|const|static) (\w+)|^macro_rules! (\w+)/gm;
const CRATE_ROOTS = ["lib.rs", "main.rs"];

/** The paths in a tree such as `a::{b, c::{d, e}}`. */
function flatten(tree: string): string[] {
	const paths: string[] = [];
	const prefixes = [""];
	for (const [, part = "", end] of `${tree.replace(/\bas\s+\w+|\br#|\s/g, "")},`.matchAll(/([^{},]*)([{},])/g)) {
		if (end === "{") prefixes.push(prefixes.at(-1) + part);
		else if (part) paths.push(prefixes.at(-1) + part);
		if (end === "}") prefixes.pop();
	}
	return paths;
}

export const rust: Language = {
	scan(text) {
		const code = text.replace(COMMENT, "");
		// An indented `super` is most often in the file's own `mod tests`.
		const used = [...code.matchAll(USE)].flatMap(([, indent, tree = ""]) =>
			flatten(indent ? tree.replace(/^super\b/, "self") : tree),
		);
		const declared = captures(code, MODULE).map((name) => `self::${name}`);
		const paths = [...used, ...declared, ...captures(code, INLINE_PATH)];
		return { mentions: paths.filter((path) => !path.startsWith("std::")), names: captures(code, DEFINITION) };
	},

	resolver(layout) {
		const crates = new Map<string, string>();
		for (const file of layout.files.keys()) {
			if (nameOf(file) !== "Cargo.toml") continue;
			for (const name of captures(
				layout.read(file),
				/^\[(?:package|lib)\].*\r?\n(?:(?!\[).*\r?\n)*?name *= *"([\w-]+)"/gm,
			))
				crates.set(name.replaceAll("-", "_"), joinPath(folderOf(file), "src"));
		}
		const rootIn = (folder: string): string[] =>
			firstOf(
				layout,
				CRATE_ROOTS.map((name) => joinPath(folder, name)),
			);
		const moduleAt = memoize((stem) =>
			[...firstOf(layout, [`${stem}.rs`, `${stem}/mod.rs`]), ...rootIn(stem)].slice(0, 1),
		);
		const crateOf = memoize((folder) => upwardFrom(folder).find((each) => rootIn(each).length) ?? folder);
		const descend = (stem: string, [next = "", ...rest]: string[]): string[] => {
			const deeper = next === "super" ? folderOf(stem) : `${stem && `${stem}/`}${next}`;
			return next && moduleAt(deeper).length ? descend(deeper, rest) : moduleAt(stem);
		};
		return (file, mention) => {
			const parts = mention.split("::").filter((part) => part !== "self");
			const [first = "", ...rest] = parts;
			if (first === "crate") return descend(crateOf(folderOf(file)), rest);
			const ownsFolder = /(^|\/)(mod|lib|main|(tests|examples|benches|bin)\/[^/]+)\.rs$/.test(file);
			const own = ownsFolder ? folderOf(file) : withoutExtension(file);
			if (first === "super" || moduleAt(`${own && `${own}/`}${first}`).length) return descend(own, parts);
			const crate = crates.get(first);
			return crate ? descend(crate, rest) : [];
		};
	},
};
