// Python. A mention is a dotted module, where `from a import b` gives `a.b`, since `b` may be a module too.
import { folderOf, joinPath, upwardFrom } from "../files.ts";
import { nameOf } from "../kinds.ts";
import { memoize } from "../memoize.ts";
import { captures, firstOf, type Language } from "./language.ts";

const FROM = /^[ \t]*from[ \t]+([\p{ID_Continue}.]+)[ \t]+import[ \t]*(\((?:#.*\r?\n|[^()#])*\)|(?:\\\r?\n|.)*)/gmu;
const IMPORT = /^[ \t]*import[ \t]+(.*)/gm;
const DEFINITION = /^(?:(?:async )?def|class) +(\p{ID_Start}\p{ID_Continue}*)|^([A-Z][A-Z\d_]+) *[:=]/gmu;

const listed = (list: string): string[] =>
	captures(list.replace(/#.*/g, ""), /(?:^|[,(])[\s\\]*([\p{ID_Continue}.*]+)/gu);

export const python: Language = {
	scan(text) {
		const members = [...text.matchAll(FROM)].flatMap(([, module = "", list = ""]) =>
			listed(list).map((name) => `${module}${module.endsWith(".") ? "" : "."}${name}`),
		);
		return { mentions: [...captures(text, IMPORT).flatMap(listed), ...members], names: captures(text, DEFINITION) };
	},

	resolver(layout) {
		const isPackage = (folder: string): boolean => layout.files.has(joinPath(folder, "__init__.py"));
		const moduleAt = memoize((stem) => firstOf(layout, [`${stem}.py`, joinPath(stem, "__init__.py"), `${stem}.pyi`]));
		const below = (root: string, module: string): string[] => {
			const stem = joinPath(root, module.replaceAll(".", "/"));
			return moduleAt(stem).length || (!module.includes(".") && !isPackage(root))
				? moduleAt(stem)
				: moduleAt(folderOf(stem));
		};
		const packages = [...layout.files.keys()].filter((file) => file.endsWith("/__init__.py")).map(folderOf);
		const topLevel = Map.groupBy(
			packages.filter((folder) => !isPackage(folderOf(folder))),
			nameOf,
		);
		const rootsOf = memoize((folder) =>
			upwardFrom(folder)
				.flatMap((root) => (root && isPackage(root) ? [] : [root, joinPath(root, "src")]))
				.join("\n"),
		);
		const absolute = memoize((roots) =>
			memoize((module) => {
				const installed = topLevel.get(module.replace(/\..*/, ""))?.map(folderOf) ?? [];
				return (
					[...roots.split("\n"), ...installed].map((root) => below(root, module)).find((found) => found.length) ?? []
				);
			}),
		);
		return (file, mention) => {
			const dots = mention.search(/[^.]|$/);
			if (!dots) return absolute(rootsOf(folderOf(file)))(mention);
			return below(upwardFrom(folderOf(file))[dots - 1] ?? "..", mention.slice(dots));
		};
	},
};
