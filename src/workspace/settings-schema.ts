// The one schema of both settings files. `settings.schema.json` is this, written out for editors.
import { arr, bool, int, num, obj, oneOf, opt, str } from "@earendil-works/pi-schema";
import { MAX_JOBS } from "./limits.ts";

const model = (description: string) => opt(str({ minLength: 1, description: `${description}, as provider/id.` }));
const thinking = (description: string) =>
	opt(oneOf(["off", "minimal", "low", "medium", "high", "xhigh", "max"], { description }));
const words = (description: string) => opt(arr(str({ minLength: 1 }), { description }));
const userOnly = (description: string) => `${description} Only the user's own settings may loosen or set this.`;

const ROLES = [
	"planner",
	"synthesizer",
	"verifier",
	"repairer",
	"judge",
	"executor",
	"reviewer",
	"pragmatist",
	"adversary",
	"scale",
	"maintainer",
	"correctness",
	"security",
	"feasibility",
	"completeness",
] as const;

export const settingsSchema = obj(
	{
		$schema: opt(str()),
		planFolder: opt(str({ minLength: 1, description: "Where plans are written, relative to the project." })),
		archiveFolder: opt(str({ minLength: 1, description: "Finished plans move to plan/ inside this folder." })),
		planningModel: model("The model to plan with"),
		planningThinking: thinking("The thinking level to plan with."),
		executionModel: model("The model to execute with"),
		executionThinking: thinking("The thinking level to execute with."),
		readOnlyCommands: words(userOnly('Command prefixes that count as reads while planning, such as "kubectl get".')),
		allowReadOnlyTools: opt(bool({ description: userOnly("Keep tools that declare themselves read-only.") })),
		checkTimeoutSeconds: opt(num({ exclusiveMinimum: 0, maximum: 86_400, description: "Time limit of one check." })),
		watch: opt(oneOf(["edit", "step", "checks"], { description: userOnly("How closely /plan:run is watched.") })),
		reviewWork: opt(bool({ description: userOnly("Have a model compare unattended work with its plan.") })),
		suggestNextPlan: opt(bool({ description: "Offer the next plan when one is complete." })),
		commitGate: opt(bool({ description: "Hold a commit until the agent has seen the impact of its changes." })),
		compactAtPercent: opt(num({ minimum: 1, maximum: 100, description: "Compact before planning above this use." })),
		commonWords: words("More words that never count as a natural reference."),
		uncommonWords: words("Words taken off the built-in list of common words."),
		ultraplanModels: opt(
			obj(Object.fromEntries(ROLES.map((role) => [role, model(`The ${role} model`)])), {
				description: "A model per role or lens of a background run. A lens wins over its role.",
			}),
		),
		runTimeoutMinutes: opt(num({ exclusiveMinimum: 0, maximum: 1440, description: "Time limit of a run's pipeline." })),
		maxConcurrentRuns: opt(int({ minimum: 1, maximum: 64, description: userOnly("Runs at work at once.") })),
		jobs: opt(int({ minimum: 1, maximum: MAX_JOBS, description: userOnly("Steps of one run at work at once.") })),
		worktreeSetup: opt(str({ description: userOnly("A shell command that prepares a new worktree.") })),
		writablePaths: words(userOnly("More folders that the commands of a worktree may write, besides tool caches.")),
	},
	{ title: "Groundwork settings" },
);
