// The links between files: imports, and docs that name a file. They are resolved anew whenever a file has changed,
// since a new file or manifest can change where an old import leads.
import type { Workspace } from "../../workspace/workspace.ts";
import { readText } from "../files.ts";
import { docs, tracedField } from "../languages/docs.ts";
import type { Language, Resolver } from "../languages/language.ts";
import { languageOf } from "../languages/languages.ts";
import { forEachPaced } from "../pace.ts";
import type { IndexedFiles } from "../project-index.ts";

export interface Links {
	from: Map<string, string[]>;
	to: Map<string, string[]>;
	/** For a doc with a traceability block, the field under which it lists each file. */
	traced: Map<string, Map<string, string>>;
}

export async function resolveLinks(workspace: Workspace, files: IndexedFiles): Promise<Links> {
	const layout = { files, read: (file: string) => readText(workspace, file) };
	const resolvers = new Map<Language, Resolver>();
	const links: Links = { from: new Map(), to: new Map(), traced: new Map() };
	await forEachPaced(files, ([file, { mentions }]) => {
		const language = mentions.length ? languageOf(file) : undefined;
		if (!language) return;
		const resolve = resolvers.get(language) ?? language.resolver(layout);
		resolvers.set(language, resolve);
		const targets = new Set<string>();
		for (const mention of mentions)
			for (const target of resolve(file, mention)) {
				targets.add(target);
				const field = language === docs && tracedField(mention);
				if (field) links.traced.set(file, (links.traced.get(file) ?? new Map()).set(target, field));
			}
		targets.delete(file);
		links.from.set(file, [...targets]);
		for (const target of targets) links.to.get(target)?.push(file) ?? links.to.set(target, [file]);
	});
	return links;
}
