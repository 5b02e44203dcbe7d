// Go imports packages, not files. A mention is a package and the names used from it, which pick its files;
// "." is the file's own package.
import { folderOf, joinPath } from "../files.ts";
import { nameOf } from "../kinds.ts";
import { memoize } from "../memoize.ts";
import { captures, type Language } from "./language.ts";

const IMPORTS = /^import[ \t]*(\((?:\/\/.*\r?\n|[^()/]|\/(?!\/))*\)|.*)/gm;
const IMPORT = /(?:(?<![\w.])([\w.]+)[ \t]+)?"([^"\n]+)"/g;
const DEFINITION = /^(?:func|type|var|const) (\p{ID_Start}\p{ID_Continue}*)/gmu;
const GROUP = /^(?:type|var|const) \(\r?\n((?:[ \t].*\r?\n|\r?\n)*)/gm;
const RECEIVER = /^func \((?:\w+ )?\*?(\w+)/gm;
const QUALIFIED = /\b(\w+)\.([A-Z]\w*)/g;
/** A call, a literal or a pointer type with no package before it. */
const UNQUALIFIED = /(?<![\w.])(\w{4,})[({]|[*\]](\w{4,})\b(?!\.)/g;

export const go: Language = {
	scan(text) {
		const grouped = captures(text, GROUP).flatMap((group) => captures(group, /^\t([A-Za-z]\w*)/gm));
		const names = [...captures(text, DEFINITION), ...grouped];
		const used = Map.groupBy(text.matchAll(QUALIFIED), (match) => match[1]);
		const imports = captures(text, IMPORTS).flatMap((block) => [...block.replace(/\/\/.*/g, "").matchAll(IMPORT)]);
		const mentions = imports.map(([, alias, target = ""]) => {
			const members = used.get(alias ?? nameOf(target.replace(/\/v\d+$/, ""))) ?? [];
			return [target, ...new Set(members.map((match) => match[2]))].join(" ");
		});
		const local = new Set([...captures(text, UNQUALIFIED), ...captures(text, RECEIVER)]);
		for (const name of names) local.delete(name);
		return { mentions: [...mentions, [".", ...local].join(" ")], names };
	},

	resolver({ files, read, names: namesOf }) {
		const paths = [...files.keys()];
		const packages = Map.groupBy(
			paths.filter((file) => file.endsWith(".go") && !file.endsWith("_test.go")),
			folderOf,
		);
		const modules = paths
			.filter((file) => nameOf(file) === "go.mod")
			.flatMap((file) => captures(read(file), /^module\s+"?([^\s"]+)/gm).map((name) => ({ name, file })))
			.sort((a, b) => b.name.length - a.name.length);
		const folderFor = memoize((target) => {
			const module = modules.find(({ name }) => `${target}/`.startsWith(`${name}/`));
			return module && joinPath(folderOf(module.file), target.slice(module.name.length));
		});
		const definers = memoize((folder) => {
			const byName = new Map<string, string[]>();
			for (const file of packages.get(folder) ?? [])
				for (const name of namesOf(file)) byName.set(name, [...(byName.get(name) ?? []), file]);
			return byName;
		});
		return (file, mention) => {
			const [target = "", ...names] = mention.split(" ");
			const folder = target === "." ? folderOf(file) : folderFor(target);
			if (folder === undefined) return [];
			const byName = definers(folder);
			const defining = names.flatMap((name) => byName.get(name) ?? []);
			return defining.length || target === "." ? defining : (packages.get(folder) ?? []);
		};
	},
};
