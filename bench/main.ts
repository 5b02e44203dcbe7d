// `npm run bench` runs every suite in suites/. `npm run bench -- <suite> [arguments]` runs one.
import { readdirSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { cleanUp } from "../harness/cleanup.ts";
import { buildPackage } from "../harness/cli.ts";

const suites = readdirSync(path.join(import.meta.dirname, "suites")).map((file) => path.basename(file, ".ts"));
const [only, ...args] = process.argv.slice(2);
if (only && !suites.includes(only)) {
	console.error(`There is no suite "${only}". Choose from: ${suites.join(", ")}`);
	process.exit(1);
}

buildPackage();
console.log(`${os.availableParallelism()} cores, ${os.cpus()[0].model}, Node ${process.version}; models are simulated`);
for (const suite of only ? [only] : suites) {
	console.log(`\n${suite}`);
	try {
		await (await import(`./suites/${suite}.ts`)).default(args);
	} finally {
		await cleanUp();
	}
}
