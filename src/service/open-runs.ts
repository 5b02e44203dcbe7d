// Pi asks this once a second, even while Groundwork is unused, so it opens no log and imports little.
import { runIds } from "../run/files/locations.ts";
import { identify } from "../workspace/identity.ts";
import { realPath } from "../workspace/paths.ts";

/** The background runs of the project in `folder` that may be unfinished. */
export function openRunIds(folder: string): string[] {
	return runIds(undefined, ".open").length ? runIds(identify(realPath(folder)).id, ".open") : [];
}
