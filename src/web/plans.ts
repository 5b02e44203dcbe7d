// The plans that the server shows. A name in a request only ever picks from the project's list; it is never made into
// a path.
import { planName, planPaths } from "../plan/folder.ts";
import { type ListedPlan, plansWithProgress } from "../service/plans.ts";
import { type Review, reviewPlan } from "../service/review.ts";
import type { Service } from "../service/service.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { displayPath, isInside, realPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface PlanPlace {
	file: string;
	/** What stands for it in an address: its name, which outlasts archiving, or its path if the name is taken. */
	key: string;
	path: string;
	archived: boolean;
}

export type PlanDetail = Review & PlanPlace;

/** A cloned repo can link a plan to any file. A folder outside the project counts only if the settings name it. */
function isOwn({ root, planFolder, archiveFolder }: Workspace, file: string): boolean {
	const named = [planFolder, archiveFolder].filter((folder) => !isInside(root, folder)).map(realPath);
	try {
		const real = realPath(file);
		return /\.md$/i.test(real) && [root, ...named].some((folder) => isInside(folder, real));
	} catch {
		return false;
	}
}

export function planPlaces({ workspace, session }: Service): PlanPlace[] {
	const found = planPaths(workspace).filter(({ file }) => isOwn(workspace, file));
	const loaded = session?.status().file;
	if (loaded && !found.some(({ file }) => file === loaded)) found.push({ file: loaded, archived: false });

	const names = new Set<string>();
	return found.map(({ file, archived }) => {
		const [name, path] = [planName(file), displayPath(workspace.root, file)];
		const key = names.has(name) ? path : name;
		names.add(name);
		return { file, key, path, archived };
	});
}

export function findPlace(service: Service, key: string): PlanPlace {
	const place = planPlaces(service).find((each) => each.key === key || each.path === key);
	if (place) return place;
	throw new GroundworkError("not-found", `This project has no plan "${key}". It may have been moved or deleted.`);
}

/** Active plans, then archived ones, newest first. */
export async function planEntries(service: Service): Promise<(ListedPlan & PlanPlace)[]> {
	const places = new Map(planPlaces(service).map((place) => [place.file, place]));
	const entries = await plansWithProgress(service, [...places.values()]);
	return entries.map((entry) => ({ ...entry, ...(places.get(entry.file) as PlanPlace) }));
}

export async function showPlan(service: Service, key: string): Promise<PlanDetail> {
	const place = findPlace(service, key);
	return { ...(await reviewPlan(service, place.file)), ...place };
}
