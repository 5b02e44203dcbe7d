import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { createProject, scratchFolder, writeFiles } from "../../harness/project.ts";
import { isVisible, listFiles } from "../../src/project/files.ts";
import { isSecret } from "../../src/project/secrets.ts";

describe.each([true, false])("the visible files, with git: %s", (git) => {
	it("leave out what is ignored, secret, deleted or behind a link", async () => {
		const project = createProject(
			{
				".gitignore": "build/\r\n*.log\r\n",
				".env": "KEY=1",
				"src/café menu.ts": "",
				"src/.gitignore": "!kept.log\n",
				"src/kept.log": "",
				"src/gone.ts": "",
				"moved/file.ts": "",
				"build/out.js": "",
				"run.log": "",
			},
			{ git, name: "my prójekt" },
		);
		const outside = scratchFolder();
		writeFiles(outside, { "file.ts": "private" });
		fs.rmSync(project.path("src/gone.ts"));
		fs.rmSync(project.path("moved"), { recursive: true });
		fs.symlinkSync(outside, project.path("moved"));
		fs.symlinkSync(".env", project.path("notes.md"));
		fs.symlinkSync("src/kept.log", project.path("alias"));
		fs.symlinkSync("loop", project.path("loop"));
		project.write({ "new.ts": "" });
		const workspace = await project.workspace();

		const visible = [".gitignore", "new.ts", "src/.gitignore", "src/café menu.ts", "src/kept.log"];
		expect(await listFiles(workspace)).toEqual(visible);
		for (const file of [...visible, ".", "src", "alias", project.path("new.ts")])
			expect(await isVisible(workspace, file), file).toBe(true);
		const hidden = [".env", "notes.md", "build", "build/out.js", "run.log", "moved/file.ts", "loop", "..", ".git/HEAD"];
		for (const file of [...hidden, outside, "*.ts", "sr"]) expect(await isVisible(workspace, file), file).toBe(false);
	});
});

it("tells secrets from the code and templates around them", () => {
	const secret = [".env.local", "a/prod.env", "tls/server.key", "id_ed25519", ".npmrc", "config/secrets.yml"];
	const more = ["credentials.json", ".aws/config", "secrets/db", "prod.tfvars", "gcp-service-account.json"];
	expect([...secret, ...more].filter((file) => !isSecret(file))).toEqual([]);
	const plain = [".env.example", "src/secrets.ts", "cmd/secrets/list.go", "docs/SECRETS.md", "src/env.ts", "key.ts"];
	expect(plain.filter(isSecret)).toEqual([]);
});
