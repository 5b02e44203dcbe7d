import { buildPackage } from "../harness/cli.ts";

export default buildPackage;
