// The worker as a Pi extension: `pi -e pi-entry.ts -p "/groundwork-worker <run> <attempt>"`.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { STAND_IN, standInProvider } from "../models/pi-models.ts";
import { WORKER_COMMAND } from "../service/spawn.ts";
import { work } from "./work.ts";

export default function worker(pi: ExtensionAPI): void {
	// Print mode will not start without a model, and the user of an endpoint may have none.
	pi.registerProvider(
		STAND_IN,
		standInProvider("none", 128_000, () => {
			throw new Error("This model is never called.");
		}),
	);
	pi.registerCommand(WORKER_COMMAND, {
		handler(args, ctx) {
			const [id = "", attempt] = args.split(" ");
			return work(id, Number(attempt), ctx);
		},
	});
}
