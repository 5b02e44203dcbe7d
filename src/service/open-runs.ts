// Pi asks this once a second, even while Groundwork is unused, so it opens no log and imports little.
import { runIds } from "../run/files/locations.ts";
import { load } from "../workspace/load.ts";
import { realPath } from "../workspace/paths.ts";

/** The background runs of the project in `folder` that may be unfinished. */
export async function openRunIds(folder: string): Promise<string[]> {
	if (runIds(undefined, ".open").length === 0) return [];
	const { identify } = await load(() => import("../workspace/identity.ts"));
	return runIds(identify(realPath(folder)).id, ".open");
}
