import type { Command } from "commander";
import { GroundworkError } from "../workspace/errors.ts";
import { examples, print } from "./output.ts";

const USUAL_PORT = 8080;

async function serve(given?: string): Promise<void> {
	const [{ readPort, startServer }, { eraseInitialToken }, { openService }, { currentService }] = await Promise.all([
		import("../web/server.ts"),
		import("../guard/environments.ts"),
		import("../service/service.ts"),
		import("./run-actions.ts"),
	]);
	// No worker, check or git hook may come by it.
	const token = process.env.GROUNDWORK_TOKEN;
	delete process.env.GROUNDWORK_TOKEN;
	eraseInitialToken();

	const port = given === undefined ? USUAL_PORT : readPort(given);
	const { workspace } = await currentService();
	const board = await openService(workspace, { via: "board" });
	const { link } = await startServer(board, { port, token }).catch((error: unknown) => {
		const isTaken = error instanceof GroundworkError && error.kind === "conflict";
		if (isTaken && given === undefined) return startServer(board, { token });
		throw error;
	});
	print(`The board of ${workspace.root} is at\n\n  ${link}\n\nCtrl+C closes it. Runs go on without it.`);
}

export function addServeCommand(program: Command): void {
	program
		.command("serve")
		.description("Serve the board and the HTTP API on 127.0.0.1, behind a token (GROUNDWORK_TOKEN, else a random one)")
		.argument("[port]", `0 for any free one (default: ${USUAL_PORT}, or any if that is taken)`)
		.addHelpText("after", examples("serve", "serve 4000"))
		.action(serve);
}
