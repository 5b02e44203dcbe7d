// TypeScript and JavaScript: relative imports, `paths` and `baseUrl` of a tsconfig, and the packages of a workspace.
import { folderOf, joinPath, upwardFrom } from "../files.ts";
import { extensionOf } from "../kinds.ts";
import { memoize } from "../memoize.ts";
import { type Alias, type Manifests, readManifests } from "./javascript-manifests.ts";
import { captures, type Language, type Layout } from "./language.ts";

const IMPORT =
	/\b(?:from|import|(?:import|require|mock)\s?\((?:\s{0,80}\/\*[^*]{0,200}\*\/){0,4})\s{0,80}["']([^"'\n]{1,300})["']|\b(?:import|new URL)\(["'`](\.[^"'`$\n]{1,300})["'`]/g;
const COMMENT = /^[ \t]*(?:\/\/|\/?\*(?!\/)).*/gm;
const EXPORT =
	/^export (?:(?:default|declare|abstract|async|const) )*(?:function\*?|class|interface|type|enum|const|let|var) +([\p{ID_Continue}$]+)|^(?:module\.)?exports\.([\w$]+) ?=/gmu;
const EXPORT_LIST = /^(?:export (?:type )?|module\.exports ?= ?)\{([^{}]*)\}(?! ?from)/gm;
const EXTENSIONS = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "d.ts", "vue", "svelte", "json"];
const BUILT = /(^|\/)(dist|lib|build|out)(\/(esm|cjs|types))?\//;

/** The file that a path without its extension, or with that of the compiled file, stands for. */
function findModule({ files }: Layout, target: string): string[] {
	if (extensionOf(target) && files.has(target)) return [target];
	for (const stem of [target.replace(/(\.d)?\.[cm]?[jt]sx?$/, ""), joinPath(target, "index")])
		for (const extension of EXTENSIONS) if (files.has(`${stem}.${extension}`)) return [`${stem}.${extension}`];
	return [];
}

function expand({ pattern, targets }: Alias, specifier: string): string[] {
	const [before = "", after] = pattern.split("*");
	if (after === undefined) return pattern === specifier ? targets : [];
	if (!specifier.startsWith(before) || !specifier.endsWith(after)) return [];
	const middle = specifier.slice(before.length, specifier.length - after.length);
	return targets.map((target) => joinPath(target.replace("*", () => middle)));
}

/** Where a package's entry may be. Manifests name built files, which stand for their sources. */
function inWorkspace({ packages }: Manifests, specifier: string): string[] {
	const [, name = "", rest = ""] = /^((?:@[^/]*\/)?[^/]*)(.*)/.exec(specifier) ?? [];
	const found = packages.get(name);
	if (!found) return [];
	const declared = found.entries.flatMap((entry) => expand(entry, `.${rest}`));
	const sources = declared.flatMap((file) => [file.replace(BUILT, "$1src/"), file]);
	return [...sources, joinPath(found.folder, "src", rest), joinPath(found.folder, rest)];
}

export const javascript: Language = {
	scan(text, file) {
		const code = text.replace(COMMENT, "");
		const listed = captures(code, EXPORT_LIST).flatMap((list) => captures(list, /(?<![\w$])([\w$]+)\s*(?:,|$)/g));
		return {
			mentions: captures(code, IMPORT).map((specifier) =>
				/^\.\.?(\/|$)/.test(specifier) ? `/${joinPath(folderOf(file), specifier.replace(/\?.*/, ""))}` : specifier,
			),
			names: [...captures(code, EXPORT), ...listed],
		};
	},

	resolver(layout) {
		const find = memoize((target) => findModule(layout, target));
		const manifests = readManifests(layout);
		const inScope = memoize((scope) => {
			const aliases = upwardFrom(scope).flatMap((folder) => manifests.aliases.get(folder) ?? []);
			return memoize((specifier) => {
				const targets = [...aliases.flatMap((alias) => expand(alias, specifier)), ...inWorkspace(manifests, specifier)];
				return targets.map(find).find((found) => found.length) ?? [];
			});
		});
		const scopeOf = memoize((folder) => upwardFrom(folder).find((each) => manifests.aliases.has(each)) ?? "");
		return (file, mention) => (mention[0] === "/" ? find(mention.slice(1)) : inScope(scopeOf(folderOf(file)))(mention));
	},
};
