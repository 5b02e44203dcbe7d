// The worker as a Node program: `node node-entry.js <run> <attempt>`.
import module from "node:module";

module.enableCompileCache?.();
const [id = "", attempt] = process.argv.slice(2);
await (await import("./work.ts")).work(id, Number(attempt));
process.exit();
