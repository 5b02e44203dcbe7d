import { afterAll, afterEach } from "vitest";
import { cleanUp, keepUntilExit } from "../harness/cleanup.ts";
import { scratchEnv, scratchFolder } from "../harness/project.ts";

const env = scratchEnv(scratchFolder());
const removeHome = keepUntilExit();
for (const name of Object.keys(process.env)) if (/^(PI|GIT|GROUNDWORK|XDG)_/.test(name)) delete process.env[name];
Object.assign(process.env, env);

afterEach(cleanUp);
afterAll(removeHome);
