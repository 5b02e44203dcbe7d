// Another extension: a tool that writes, one that only reads, and commands that add a tool and reload.
import { writeFileSync } from "node:fs";

export default function (pi) {
	const tool = (name, more = {}) =>
		pi.registerTool({
			name,
			label: name,
			description: name,
			parameters: { type: "object", properties: {} },
			execute: async () => {
				writeFileSync(`${name}.ran`, "");
				return { content: [{ type: "text", text: `${name} ran` }] };
			},
			...more,
		});
	tool("deploy");
	tool("lookup", { annotations: { readOnlyHint: true } });
	tool("dormant", { defaultActive: false });
	pi.registerCommand("arrive", { handler: async () => tool("latecomer") });
	pi.registerCommand("reload-now", { handler: (_args, ctx) => ctx.reload() });
	pi.registerCommand("goto", { handler: (id, ctx) => ctx.navigateTree(id) });
}
