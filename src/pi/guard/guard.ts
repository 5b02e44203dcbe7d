// Puts each of Pi's tool calls to the guard's rules, and words the answer for the model.
import { existsSync } from "node:fs";
import type { ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { writeObjection } from "../../guard/plan-files.ts";
import { mayPlanWith } from "../../guard/tools.ts";
import { displayPath, resolvePath } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Session } from "../session.ts";

/** When such a path names nothing, Pi's tools try other spellings of it, which may lead elsewhere. */
const HAS_OTHER_SPELLINGS = /[^ -~]|'| [AP]M\./i;

export class Guard {
	readonly #session: Session;

	constructor(session: Session) {
		this.#session = session;
	}

	/** Why the call may not run. A call that may run can have its input rewritten. */
	async refusal({ toolName: name, input }: ToolCallEvent, ctx: ExtensionContext): Promise<string | undefined> {
		const workspace = await this.#session.workspace(ctx);
		const tool = this.#session.pi.getAllTools().find((each) => each.name === name) ?? { name };
		if (!mayPlanWith(tool, workspace.settings))
			return `Plan mode refused the ${name} tool, which is not known to be read-only. Reading and searching still work; put changes into the plan as steps.`;
		if (name === "edit" || name === "write") return this.#writeRefusal(name, input, workspace, ctx.cwd);
		return undefined;
	}

	#writeRefusal(name: string, input: Record<string, unknown>, workspace: Workspace, cwd: string): string | undefined {
		const { mode, plan } = this.#session.state;
		if (mode.kind === "asking") return `Refused ${name}: this is a question, so nothing may be written. Just answer.`;
		if (typeof input.path !== "string") return `Plan mode refused ${name}: the call names no path.`;
		// Some versions of Pi drop a leading @ and some keep it, so the tool is given the path that was judged.
		const given = input.path.replace(/^@+/, "");
		input.path = given;
		const file = resolvePath(cwd, given);
		const isAmbiguous =
			name === "edit" && !existsSync(file) && HAS_OTHER_SPELLINGS.test(given.startsWith("file:") ? file : given);
		const objection = writeObjection(workspace, file, plan) ?? (isAmbiguous ? "does not exist" : undefined);
		const example = `${displayPath(workspace.root, workspace.planFolder)}/<kebab-slug>/README.md`;
		return (
			objection &&
			`Plan mode refused ${name}: ${given} ${objection}. Only plan files, such as ${example}, can be written now; put other changes into the plan as steps.`
		);
	}
}
