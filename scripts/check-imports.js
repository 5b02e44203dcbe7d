// Fails if an import points upwards, if a screen reaches past the service, or if files import each other in a circle.
// Imports of types and lazy imports count too.
import { globSync, readFileSync } from "node:fs";
import path from "node:path";

const SCREENS = ["pi", "cli", "web"];

/** From the bottom. A folder may import itself and those of lower layers. */
const LAYERS = [
	["workspace"],
	["plan"],
	["guard", "project"],
	["checkout"],
	["run"],
	["models"],
	["panel"],
	["service"],
	["worker", "library", "web"],
	["pi", "cli", "index.ts"],
];

/** A screen may name the types of these, and gets their behaviour from `service/`. */
const BEHIND_THE_SERVICE = ["checkout", "run", "models", "panel"];

const IMPORT = /^(?:import|export)( type)?\s[^;"]*?"(\.[^"]+)";|\bimport\("(\.[^"]+)"\)/gm;

const folderOf = (file) => file.split("/")[1];
const layerOf = (file) => LAYERS.findIndex((folders) => folders.includes(folderOf(file)));

function importsOf(file) {
	return [...readFileSync(file, "utf8").matchAll(IMPORT)].map(([, type, named, lazy]) => ({
		target: path.posix.join(path.posix.dirname(file), named ?? lazy),
		isType: type !== undefined,
	}));
}

function directionFaults(file, imports) {
	if (layerOf(file) < 0) return [`${file} is in no layer.`];
	return imports.flatMap(({ target, isType }) => {
		if (folderOf(target) === folderOf(file)) return [];
		if (layerOf(target) >= layerOf(file)) return `${file} imports ${target}, which is not below it.`;

		const isScreen = SCREENS.includes(folderOf(file));
		const isBypass = isScreen && !isType && BEHIND_THE_SERVICE.includes(folderOf(target));
		return isBypass ? `${file} uses ${target}. Go through service/.` : [];
	});
}

function circles(graph) {
	const found = [];
	const finished = new Set();
	const visit = (file, trail) => {
		if (trail.includes(file)) found.push(`A circle: ${[...trail.slice(trail.indexOf(file)), file].join(" → ")}`);
		if (trail.includes(file) || finished.has(file)) return;
		for (const { target } of graph.get(file) ?? []) visit(target, [...trail, file]);
		finished.add(file);
	};
	for (const file of graph.keys()) visit(file, []);
	return found;
}

const graph = new Map(globSync("src/**/*.ts").map((file) => [file, importsOf(file)]));
const faults = [...[...graph].flatMap(([file, imports]) => directionFaults(file, imports)), ...circles(graph)];
for (const fault of new Set(faults)) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
