// Builds dist/: the library, and the command as one file, which starts a fifth sooner than its modules would.
// Pi loads the extension from src/ and installs no dev tools, so a missing compiler is not an error.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const compiler = "node_modules/typescript/bin/tsc";

if (process.env.npm_config_global === "true" && process.env._PACOTE_NO_PREPARE_) await import("./global-clone.js");

if (existsSync(compiler)) {
	rmSync("dist", { recursive: true, force: true });
	execFileSync(process.execPath, [compiler, "--noCheck"], { stdio: "inherit" });
	const { build } = await import("esbuild");
	const { metafile } = await build({
		entryPoints: ["src/cli/main.ts"],
		outfile: "dist/bundle/cli.cjs",
		bundle: true,
		platform: "node",
		metafile: true,
		// Pi's packages are peers, the sandbox finds its programs beside itself, and few commands need the rest.
		external: ["@earendil-works/pi-ai", "@anthropic-ai/*", "hono", "@hono/*", "markdown-it", "yaml"],
		banner: { js: 'const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
		define: { "import.meta.url": "bundleUrl" },
	});
	const packages = new Set(
		Object.keys(metafile.inputs).flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
	);
	const notice = (folder) => {
		const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
		const texts = readdirSync(folder).filter((file) => /^licen[sc]e/i.test(file));
		return [`${name} (${license})`, ...texts.map((file) => readFileSync(`${folder}/${file}`, "utf8"))].join("\n\n");
	};
	writeFileSync("dist/bundle/LICENSES.txt", [...packages].map(notice).join("\n---\n\n"));
}
