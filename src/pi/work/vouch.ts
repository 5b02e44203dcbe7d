// Asks whose the files are that changed while a command of the agent ran, before an undo or a commit takes them.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Vouch } from "../../service/commits.ts";
import { listSome, oneLine } from "../../workspace/text.ts";

const MAX_LISTED = 12;

/** With nobody to ask, they are left alone. */
export function askWhose(ctx: ExtensionContext, verb: "Undo" | "Commit"): Vouch {
	return async (files) => {
		if (!ctx.hasUI) return [];
		const them = files.length > 1 ? "them" : "it";
		const [leave, take, each] = [`Leave ${them}: I changed ${them}`, `${verb} ${them} too`, "Decide for each file"];
		const question = `${listSome(files, MAX_LISTED)} changed while a command of the agent ran. Did you change ${them}?`;

		const choice = await ctx.ui.select(question, [leave, take, ...(files.length > 1 ? [each] : [])]);
		if (choice !== each) return choice === undefined ? undefined : choice === take ? files : [];

		const vouched: string[] = [];
		for (const file of files) {
			const answer = await ctx.ui.select(oneLine(file), ["Leave it", `${verb} it`]);
			if (answer === undefined) return undefined;
			if (answer !== "Leave it") vouched.push(file);
		}
		return vouched;
	};
}
