// A local remote, and a `gh` that writes down its arguments.
import { chmodSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { type Project, writeFiles } from "../../harness/project.ts";

export function addRemote(project: Project): void {
	const { home, env } = project;
	project.git("init", "-q", "--bare", path.join(home, "remote"));
	project.git("remote", "add", "origin", path.join(home, "remote"));
	writeFiles(home, { "bin/gh": `#!/bin/sh\nprintf '%s ' "$@" > ~/called\necho https://example.invalid/pull/1\n` });
	chmodSync(path.join(home, "bin/gh"), 0o755);
	env.PATH = `${home}/bin:${env.PATH}`;
}

/** The arguments of its latest call. */
export function ghCall({ home }: Project): string | false {
	return existsSync(`${home}/called`) && readFileSync(`${home}/called`, "utf8");
}
