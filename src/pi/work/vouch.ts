// Asks whose the files are that changed while a command of the agent ran, before an undo or a commit takes them.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { UnsureFile, Vouch } from "../../service/commits.ts";
import { listSome, oneLine } from "../../workspace/text.ts";

const MAX_LISTED = 12;
const MAX_SHOWN = 3;

const withLines = ({ path, lines }: UnsureFile): string =>
	[oneLine(path), ...lines.map((line) => `  ${line}`)].join("\n");

/** With nobody to ask, they are left alone. */
export function askWhose(ctx: ExtensionContext, verb: "Undo" | "Commit"): Vouch {
	return async (files) => {
		if (!ctx.hasUI) return { agents: [] };
		const names = files.map(({ path }) => path);
		const them = files.length > 1 ? "them" : "it";
		const [leave, take, mine] = [
			`Leave ${them} for now`,
			`${verb} ${them} too: the agent did`,
			`Leave ${them} for good: I did`,
		];
		const options = [
			leave,
			take,
			...(verb === "Commit" ? [mine] : []),
			...(files.length > 1 ? ["Decide for each file"] : []),
		];
		const question = `${listSome(names, MAX_LISTED)} changed while a command of the agent ran. Did you change ${them}?`;
		const shown = files.length <= MAX_SHOWN ? files.filter(({ lines }) => lines.length).map(withLines) : [];

		const choice = await ctx.ui.select([question, ...shown].join("\n\n"), options);
		if (choice === undefined) return undefined;
		if (choice === take) return { agents: names };
		// A stray Enter picks the first option, so that decides nothing for later.
		if (choice === leave) return { agents: [] };
		if (choice === mine) return { agents: [], users: names };

		const agents: string[] = [];
		for (const file of files) {
			const answer = await ctx.ui.select(withLines(file), ["Leave it", `${verb} it`]);
			if (answer === undefined) return undefined;
			if (answer !== "Leave it") agents.push(file.path);
		}
		return { agents };
	};
}
