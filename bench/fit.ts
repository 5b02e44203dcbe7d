// `node bench/fit.ts <locate|impact> <clone>...` prints the weights that best predict what those repos' commits changed.
import { cleanUp } from "../harness/cleanup.ts";
import { createProject } from "../harness/project.ts";
import { readText } from "../src/project/files.ts";
import { buildGraph } from "../src/project/graph.ts";
import { gatherEvidence } from "../src/project/impact/evidence.ts";
import { Ranking } from "../src/project/impact/rank.ts";
import { FITTED_WEIGHTS } from "../src/project/impact/weights.ts";
import { isLockFile } from "../src/project/kinds.ts";
import { weighRequest } from "../src/project/locate/locate.ts";
import { FILE_WEIGHTS, PASSAGE_WEIGHTS } from "../src/project/locate/weights.ts";
import { openIndex } from "../src/project/project-index.ts";
import { prepareCases } from "./history-cases.ts";
import { fitWeights, type Group } from "./regression.ts";
import { changesCode, changesNoSource, type Edit, requestCases } from "./request-cases.ts";

/** For each repo. */
const SAMPLES = [
	{ count: 60, isWanted: changesCode },
	{ count: 12, isWanted: changesNoSource },
];
/** What a changed test or doc counts for, beside a source file. */
const NOT_SOURCE = 0.15;

async function openScratch() {
	const project = createProject({}, { git: false });
	const graphNow = async () => {
		const workspace = await project.workspace();
		const { files, history } = await openIndex(workspace);
		return { graph: buildGraph(files, history), read: (file: string) => readText(workspace, file) };
	};
	return { folder: project.root, graphNow };
}

async function fitLocate(clones: string[]): Promise<void> {
	const [files, passages]: Group[][] = [[], []];
	for (const { clone, count, isWanted } of clones.flatMap((clone) => SAMPLES.map((each) => ({ clone, ...each })))) {
		const { folder, graphNow } = await openScratch();
		for (const { request, edits } of requestCases(clone, folder, count, isWanted)) {
			const { graph, read } = await graphNow();
			const found = await weighRequest(graph, request, { among: (file) => !isLockFile(file), named: new Map(), read });
			const sources = edits.filter(({ isSource }) => isSource);
			const shareOf = ({ isSource }: Edit) =>
				sources.length ? (isSource ? 1 : NOT_SOURCE) / sources.length : 1 / edits.length;
			const shares = new Map(edits.map((edit) => [edit.file, shareOf(edit)]));
			files.push(found.map(({ file, signals }) => ({ signals, truth: shares.get(file) ?? 0 })));

			for (const { file, lines } of sources) {
				const group = found
					.find((each) => each.file === file)
					?.passages.map(({ passage, signals }) => {
						const inside = lines.filter((line) => line >= passage.first && line <= passage.last);
						return { signals, truth: inside.length / lines.length / sources.length };
					});
				if (group) passages.push(group);
			}
		}
	}
	console.log("FILE_WEIGHTS", fitWeights(Object.keys(FILE_WEIGHTS), files));
	console.log("PASSAGE_WEIGHTS", fitWeights(Object.keys(PASSAGE_WEIGHTS), passages));
}

async function fitImpact(clones: string[]): Promise<void> {
	const groups: Group[] = [];
	for (const clone of clones)
		for (const back of [400, 800]) {
			const { folder, graphNow } = await openScratch();
			const cases = prepareCases(clone, folder, back);
			const { graph } = await graphNow();
			for (const { given, others } of cases) {
				const ranking = new Ranking(graph);
				await ranking.add(given, gatherEvidence(graph, given));
				const ranked = await ranking.finish();
				groups.push(
					ranked.map(({ file, signals }) => ({ signals, truth: Number(others.includes(file)) / others.length })),
				);
			}
		}
	console.log("FITTED_WEIGHTS", fitWeights(Object.keys(FITTED_WEIGHTS), groups));
}

const [which, ...clones] = process.argv.slice(2);
const fit = { locate: fitLocate, impact: fitImpact }[which];
if (fit && clones.length > 0) await fit(clones).finally(cleanUp);
else console.error("Usage: node bench/fit.ts <locate|impact> <clone>...");
