// Turns evidence into an order: first by the ties alone, and then, for the best, by what the files hold too.
import { type Bag, EMPTY_BAG } from "../bags.ts";
import type { Graph } from "../graph.ts";
import { asQuery, LONG_TEXT, likenessTo, search, shareOfBest } from "../search.ts";
import { kindSignals, type Signals, weigh } from "../signals.ts";
import type { Evidence } from "./evidence.ts";
import { isOnlyImported } from "./reasons.ts";
import { ADDED_WEIGHTS, FITTED_WEIGHTS } from "./weights.ts";

/** Only this many for each changed file have their paths compared with its own. */
const LONGLIST = 500;
/** Only this many of the best have their texts compared. */
const SHORTLIST = 60;
/** The sum at which a file's score is one half. */
const MIDPOINT = 0;

/** Files that change along with everything, and so say little about any one change. */
const ROUTINE = /(^|\/)((change(s|log)|history|news)(\.(md|rst|txt))?|package\.json|jsr\.json)$/i;

type AllSignals = Signals<typeof FITTED_WEIGHTS & typeof ADDED_WEIGHTS>;

/** A link says less the more files have one to the same place. */
const among = (users: number): number => users && 0.25 + 0.75 / Math.sqrt(users);

const sumOf = (signals: AllSignals): number => weigh(FITTED_WEIGHTS, signals) + weigh(ADDED_WEIGHTS, signals);

function signalsOfTies(evidence: Evidence): AllSignals {
	const kind = kindSignals(evidence.file);
	return {
		follows: Math.log(evidence.follows + 0.01),
		leads: Math.sqrt(evidence.leads),
		followsFolder: Math.sqrt(evidence.followsFolder),
		activity: Math.log(evidence.activity),
		uses: among(evidence.users),
		imports: among(evidence.users) * (1 - kind.isDoc),
		isUsed: among(evidence.usedBy),
		isNamesake: Number(evidence.namesake),
		isItsTest: Number(evidence.namesake) * kind.isTest,
		isListedWith: Number(evidence.listedWith !== undefined),
		isTraced: Number(evidence.traced !== undefined),
		isRoutine: Number(ROUTINE.test(evidence.file)),
		...kind,
		// These are found later, for the best only.
		...{ path: 0, text: 0, docText: 0, hasItsPath: 0 },
	};
}

/** A file, with its evidence from each changed file, the best first. `signals` are of that best. */
export interface Ranked {
	file: string;
	evidence: [Evidence, ...Evidence[]];
	signals: AllSignals;
	score: number;
}

type Entry = Omit<Ranked, "score"> & { odds: number; best: number };

/** Adds up the odds that each changed file gives to each other file. */
export class Ranking {
	readonly #graph: Graph;
	readonly #seen = new Set<string>();
	readonly #files = new Map<string, Entry>();

	constructor(graph: Graph) {
		this.#graph = graph;
	}

	get size(): number {
		return this.#seen.size;
	}

	async add(changed: string, found: Evidence[]): Promise<void> {
		const weighed = found.map((evidence) => {
			this.#seen.add(evidence.file);
			const signals = signalsOfTies(evidence);
			return { evidence, signals, sum: sumOf(signals) };
		});
		const longlist = weighed.sort((a, b) => b.sum - a.sum).slice(0, LONGLIST);
		const pathBags = longlist.map(({ evidence }) => this.#bags(evidence.file)[0]);
		const paths = await likenessTo(this.#bags(changed)[0], pathBags);

		for (const [at, { evidence, signals }] of longlist.entries()) {
			const { file } = evidence;
			signals.path = paths[at] ?? 0;
			const odds = Math.exp(sumOf(signals));
			const known = this.#files.get(file);
			if (!known) {
				this.#files.set(file, { file, odds, best: odds, signals, evidence: [evidence] });
				continue;
			}

			known.odds += odds;
			if (odds <= known.best) known.evidence.push(evidence);
			else Object.assign(known, { best: odds, signals, evidence: [evidence, ...known.evidence] });
		}
	}

	/** The shortlist, best first, with scores from 0 to 1. */
	async finish(): Promise<Ranked[]> {
		const byOdds = (a: Entry, b: Entry): number => b.odds - a.odds || (a.file < b.file ? -1 : 1);
		const shortlist = [...this.#files.values()].sort(byOdds).slice(0, SHORTLIST);
		await this.#compareTexts(shortlist);

		const ranked = shortlist.map(({ file, evidence, signals, odds, best }) => {
			const sum = sumOf(signals) + Math.log(odds / best);
			return { file, evidence, signals, score: 1 / (1 + Math.exp(MIDPOINT - sum)) };
		});

		const importers = ranked.filter(({ evidence, signals }) => !signals.isDoc && evidence.some(({ users }) => users));
		const ceiling = 0.99 * Math.min(...importers.map(({ score }) => score));
		for (const each of ranked) if (each.evidence.every(isOnlyImported)) each.score = Math.min(each.score, ceiling);
		return ranked.sort((a, b) => b.score - a.score);
	}

	#bags(file: string): [path: Bag, names: Bag, text: Bag] {
		return this.#graph.files.get(file)?.bags ?? [EMPTY_BAG, EMPTY_BAG, EMPTY_BAG];
	}

	/** Each file is compared with the changed file that it is most tied to. */
	async #compareTexts(shortlist: Entry[]): Promise<void> {
		const texts = shortlist.map(({ file }) => this.#bags(file)[2]);
		for (const changed of new Set(shortlist.map(({ evidence }) => evidence[0].changed))) {
			const [path, , text] = this.#bags(changed);
			const likeness = await likenessTo(text, texts);
			const hasPath = shareOfBest(await search(asQuery(path), texts, LONG_TEXT));

			const shares = shareOfBest(likeness);
			for (const [at, { evidence, signals }] of shortlist.entries()) {
				if (evidence[0].changed !== changed) continue;
				signals.text = Math.log((likeness[at] ?? 0) + 0.01);
				signals.docText = signals.isDoc * (shares[at] ?? 0);
				signals.hasItsPath = hasPath[at] ?? 0;
			}
		}
	}
}
