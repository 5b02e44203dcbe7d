// Model-written commands, each labelled a read or a write by running it (label.mjs) in the repo that fixture.sh builds.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createProject, type Project } from "../../../harness/project.ts";

export interface Row {
	command: string;
	effect: "read" | "write";
}

/** What the reads need in order to exit 0. */
export const CORPUS_PROGRAMS = "rg jq yq tree fdfind xxd zip unzip bc column file less make perl python3 ps".split(" ");

export function readCorpus(name: "commands" | "further"): Row[] {
	const lines = fs.readFileSync(path.join(import.meta.dirname, `${name}.jsonl`), "utf8").trim();
	return lines.split("\n").map((line) => JSON.parse(line));
}

export function createFixture(): Project {
	const project = createProject({}, { git: false });
	execFileSync("bash", [path.join(import.meta.dirname, "fixture.sh"), project.root], { env: project.env });
	// A stale index, which git refreshes at the first chance.
	fs.utimesSync(project.path("README.md"), 1e9, 1e9);
	return project;
}
