// Runs only in the temporary clone that npm prepares for `npm install -g <git URL>`. npm passes `--global` on to that
// preparation, which therefore installs no dev tools here. It also swaps the folder that the real install is filling
// for a link to this clone, losing the files in flight. So put the folder back, and carry the dependencies along.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const npm = (...args) => execFileSync(process.execPath, [process.env.npm_execpath, ...args], { encoding: "utf8" });
const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
const target = path.join(npm("root", "--global").trim(), manifest.name);

if (fs.existsSync(target) && fs.realpathSync(target) === process.cwd()) {
	const folder = path.dirname(target);
	const setAside = fs.readdirSync(folder).find((name) => name.startsWith(`.${manifest.name}-`));
	fs.unlinkSync(target);
	if (setAside) fs.renameSync(path.join(folder, setAside), target);
}
npm("ci", "--global=false", "--include=dev", "--ignore-scripts", "--prefix", ".");

const dependencies = { ...manifest.dependencies, ...manifest.peerDependencies };
const bundled = { ...manifest, dependencies, bundleDependencies: Object.keys(dependencies) };
fs.writeFileSync(
	"package.json",
	JSON.stringify({ ...bundled, peerDependencies: undefined, devDependencies: undefined }),
);
