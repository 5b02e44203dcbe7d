// What `package.json` and `tsconfig.json` say about where imports lead. A broken or odd manifest says nothing.
import { folderOf, joinPath } from "../files.ts";
import { firstOf, type Layout } from "./language.ts";

/** A specifier, perhaps with one `*`, and the project paths that it may stand for. */
export interface Alias {
	pattern: string;
	targets: string[];
}

export interface Manifests {
	/** By the folder in and below which they hold. */
	aliases: Map<string, Alias[]>;
	packages: Map<string, { folder: string; entries: Alias[] }>;
}

type Json = Record<string, unknown>;

const MAX_DEPTH = 8;
const STRING_OR_COMMENT = /("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;

const asObject = (value: unknown): Json => (typeof value === "object" && value ? (value as Json) : {});

/** Every string in a value, such as the targets under the conditions of an export. */
function stringsIn(value: unknown, depth = 0): string[] {
	if (typeof value === "string") return [value];
	return depth < MAX_DEPTH ? Object.values(asObject(value)).flatMap((each) => stringsIn(each, depth + 1)) : [];
}

function readJson(layout: Layout, file: string): Json {
	try {
		const bare = layout.read(file).replace(STRING_OR_COMMENT, "$1");
		return asObject(JSON.parse(bare.replace(/,(?=\s*[}\]])/g, "")));
	} catch {
		return {};
	}
}

function toAliases(folder: string, table: unknown): Alias[] {
	return Object.entries(asObject(table))
		.map(([pattern, value]) => ({ pattern, targets: stringsIn(value).map((target) => joinPath(folder, target)) }))
		.sort((a, b) => b.pattern.length - a.pattern.length);
}

/** A tsconfig and those that it extends, the one that wins first. */
function chainOf(
	layout: Layout,
	packages: Manifests["packages"],
	file: string,
	seen = new Set<string>(),
): [string, Json][] {
	if (seen.has(file)) return [];
	seen.add(file);
	const config = readJson(layout, file);
	const bases = stringsIn(config.extends).flatMap((base) => {
		const owner = [...packages].find(([name]) => `${base}/`.startsWith(`${name}/`));
		const target = owner ? joinPath(owner[1].folder, base.slice(owner[0].length)) : joinPath(folderOf(file), base);
		return firstOf(layout, [target, `${target}.json`, joinPath(target, "tsconfig.json")]);
	});
	const own: [string, Json] = [folderOf(file), asObject(config.compilerOptions)];
	return [own, ...bases.reverse().flatMap((base) => chainOf(layout, packages, base, seen))];
}

function compilerAliases(chain: [string, Json][]): Alias[] {
	const [base] = chain.flatMap(([folder, { baseUrl }]) => stringsIn(baseUrl).map((url) => joinPath(folder, url)));
	const [folder = "", options] = chain.find(([, { paths }]) => paths) ?? [];
	return [...toAliases(base ?? folder, options?.paths), ...(base === undefined ? [] : toAliases(base, { "*": "*" }))];
}

export function readManifests(layout: Layout): Manifests {
	const manifests: Manifests = { aliases: new Map(), packages: new Map() };
	const addAliases = (file: string, aliases: Alias[]): void => {
		const folder = folderOf(file);
		if (aliases.length) manifests.aliases.set(folder, [...(manifests.aliases.get(folder) ?? []), ...aliases]);
	};
	const files = [...layout.files.keys()].filter((file) => file.endsWith(".json"));
	for (const file of files.filter((each) => /(^|\/)package\.json$/.test(each))) {
		const { name, exports, imports, source, module, main } = readJson(layout, file);
		const folder = folderOf(file);
		const entries = toAliases(
			folder,
			Object.keys(asObject(exports))[0]?.startsWith(".") ? exports : { ".": [source, exports, module, main] },
		);
		if (typeof name === "string") manifests.packages.set(name, { folder, entries });
		addAliases(file, toAliases(folder, imports));
	}
	for (const file of files.filter((each) => /(^|\/)[jt]sconfig[^/]*\.json$/.test(each)))
		addAliases(file, compilerAliases(chainOf(layout, manifests.packages, file)));
	return manifests;
}
