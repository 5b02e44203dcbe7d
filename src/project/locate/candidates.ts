// The files that are worth reading for a request, with their ties to the best of them.
import type { Graph } from "../graph.ts";
import { kindOf } from "../kinds.ts";
import { forEachPaced } from "../pace.ts";
import { highest, type Query } from "../search.ts";
import { chances } from "../signals.ts";
import { addTo, type Queries, type Scored, scoreFiles, type TieSignal } from "./first-scores.ts";

/** This many of the best lend their score to the files that are tied to them. */
const SEEDS = 10;
/** The best are read whatever they are. As many again are read if they are source files. */
const SHORTLIST = 30;
/** A file that matches less well than this beside the best one shares only words such as "the". */
const LEAST_SHARE = 0.05;

type Ties = Record<TieSignal, number>;

export type Candidate = Scored & { signals: Ties };

export interface Shortlist extends Queries {
	candidates: Candidate[];
}

const isMatch = ({ signals }: Scored): boolean =>
	Math.max(signals.textShare, signals.pathShare, signals.similarCommits) >= LEAST_SHARE;

function tiesToBest({ files, coChange, namesakes }: Graph, best: Scored[]): (file: string) => Ties {
	const seeds = best.filter(isMatch).slice(0, SEEDS);
	const seedChances = chances(seeds.map(({ firstScore }) => firstScore));
	const [changesWith, used] = [new Map<string, number>(), new Map<string, number>()];
	for (const [at, { file: seed }] of seeds.entries()) {
		const chance = seedChances[at] ?? 0;
		const { shares, weight } = coChange.withFile(seed);
		for (const [file, share] of shares) if (file !== seed) addTo(changesWith, file, (chance * share.weight) / weight);
		for (const file of files.get(seed)?.links ?? []) addTo(used, file, chance);
	}

	// A test or a doc often has the request's words where the code has not.
	const textOf = new Map(best.map(({ file, signals }) => [file, kindOf(file) === "source" ? 0 : signals.textShare]));
	return (file: string) => ({
		changesWithBest: Math.sqrt(changesWith.get(file) ?? 0),
		usedByBest: Math.sqrt(used.get(file) ?? 0),
		namesake: highest(namesakes(file).map((other) => textOf.get(other) ?? 0)),
	});
}

/** Best first, and the `named` files before all. */
export async function shortlist(
	graph: Graph,
	request: Query,
	among: (file: string) => boolean,
	named: ReadonlySet<string>,
): Promise<Shortlist> {
	const entries = [...graph.files].filter(([file]) => among(file));
	const { scored, ...queries } = await scoreFiles(graph, entries, request);
	const ordered = [...scored.filter(({ file }) => named.has(file)), ...scored.filter(({ file }) => !named.has(file))];
	const best = ordered.slice(0, 2 * SHORTLIST);
	const tiesOf = tiesToBest(graph, best);

	const candidates: Candidate[] = [];
	await forEachPaced(best.entries(), ([at, each]) => {
		if (at >= SHORTLIST && kindOf(each.file) !== "source") return;

		const ties = tiesOf(each.file);
		const hasReason = named.has(each.file) || isMatch(each) || Object.values(ties).some(Boolean);
		if (hasReason) candidates.push({ ...each, signals: { ...each.signals, ...ties } });
	});
	return { candidates, ...queries };
}
