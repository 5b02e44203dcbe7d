// The `groundwork` command. Each command imports its work when it runs, so that the others stay fast.
import { readFileSync } from "node:fs";
import path from "node:path";
import { Command } from "commander";
import { describeError, errorCode } from "../workspace/errors.ts";
import { PACKAGE_ROOT } from "../workspace/paths.ts";
import { addDoctorCommands } from "./doctor-commands.ts";
import { examples, warn } from "./output.ts";
import { addPlanCommands } from "./plan-commands.ts";
import { addProjectCommands } from "./project-commands.ts";
import { addRunCommands } from "./runs-commands.ts";
import { addServeCommand } from "./serve-command.ts";

const { version, description } = JSON.parse(readFileSync(path.join(PACKAGE_ROOT, "package.json"), "utf8"));
const program = new Command("groundwork").description(description).version(version).showHelpAfterError("(try --help)");
program.addHelpText("after", examples("list", 'plan "Rate-limit the login route" --wait'));
addPlanCommands(program);
addProjectCommands(program);
addRunCommands(program);
addServeCommand(program);
addDoctorCommands(program);

process.stdout.on("error", (error) => process.exit(errorCode(error) === "EPIPE" ? 0 : 1));
program.parseAsync().catch((error: unknown) => {
	warn(`groundwork: ${describeError(error)}`);
	process.exitCode = 1;
});
