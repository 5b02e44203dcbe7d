// What the API answers with. Objects are open: a later version may add fields.
import { arr, bool, int, nullable, num, obj, oneOf, opt, str } from "@earendil-works/pi-schema";
import { STATUSES } from "../../service/runs.ts";

export const open: typeof obj = (properties) => obj(properties, { open: true });

const time = num({ description: "Milliseconds since the epoch." });
const texts = arr(str());

export const words = str({ maxLength: 10_000 });
export const ok = open({ ok: bool() });

export const runStatus = oneOf(STATUSES);

const runFields = {
	sessionId: str(),
	status: runStatus,
	mode: oneOf(["plan", "execute", "eval"]),
	prompt: str(),
	model: opt(str()),
	way: opt(str({ description: "Who does the steps: session, sessions or unattended." })),
	checkout: opt(oneOf(["own", "private"])),
	progress: opt(str()),
	waiting: opt(open({ kind: str(), message: str() })),
	error: opt(str()),
	rejectNote: opt(str()),
	cost: open({ usd: num(), promptTokens: num(), completionTokens: num(), cachedTokens: num(), unpriced: bool() }),
	startedAt: time,
	updatedAt: time,
};

export const runSummary = open(runFields);

export const execResult = open({
	mode: oneOf(["pr", "patch"]),
	branch: str(),
	worktree: opt(str()),
	patchPath: opt(str()),
	prUrl: opt(str()),
	testGate: open({ ran: bool(), passed: bool(), cmd: opt(str()), output: str() }),
	note: opt(str()),
});

const task = open({
	name: str(),
	stage: str(),
	lens: opt(str()),
	round: opt(int()),
	state: oneOf(["running", "waiting", "done", "failed"]),
	startedAt: time,
	endedAt: opt(time),
	usd: num(),
	text: opt(str()),
	error: opt(str()),
});

const results = arr(open({ command: str(), passed: bool(), outcome: str(), output: str(), ms: num() }));

const stepFields = {
	number: int(),
	id: nullable(str()),
	title: str(),
	state: oneOf(["open", "done", "blocked"]),
	proof: nullable(oneOf(["passed", "word", "hand"], { description: "Why it counts as done." })),
	results,
};

export const transcript = open({ name: str(), file: str(), messages: arr(open({ role: str(), text: str() })) });

export const run = open({
	...runFields,
	seq: int({ description: "The id of its latest event." }),
	tasks: arr(task),
	drafts: arr(open({ lens: str(), text: str() })),
	plan: opt(open({ text: str() })),
	verification: opt(
		open({
			verdict: oneOf(["sound", "unsound", "unverified"]),
			sound: bool(),
			rounds: int(),
			votes: arr(open({ lens: str(), sound: bool(), issues: texts, blocking: bool() })),
		}),
	),
	planWarnings: texts,
	planFile: opt(str()),
	steps: arr(open(stepFields)),
	execResult: opt(execResult),
	actions: arr(str(), { description: "What may be done with it now, the likeliest first." }),
});

export const revision = str({ description: "The `revision` of the plan as you were shown it." });

const place = { id: str(), path: str(), archived: bool() };
const progress = open({ done: int(), blocked: int(), total: int() });

export const planSummary = open({ ...place, title: str(), progress: opt(progress), error: opt(str()) });

export const plan = open({
	...place,
	title: str(),
	progress,
	revision,
	text: str(),
	approval: oneOf(["none", "approved", "changed"]),
	steps: arr(open({ ...stepFields, checks: texts })),
	questions: arr(open({ id: str(), text: str(), resolved: bool(), options: arr(open({ text: str() })) })),
	verification: texts,
	verificationResults: results,
	drift: texts,
	findings: arr(open({ kind: str(), step: opt(int()), message: str() })),
	suggestedChecks: arr(open({ step: opt(int()), command: str() })),
	unclearChecks: arr(open({ step: int(), line: int(), text: str() })),
	verdict: opt(open({ verdict: str(), basis: str(), objections: texts })),
	standing: str({ description: "Where the plan is in its life." }),
	obstacles: open({ approve: opt(str()), execute: opt(str()), worktree: opt(str()) }),
	run: opt(str({ description: "The id of its run." })),
	revisions: arr(open({ revision, at: time }), { description: "Those that were shown, oldest first." }),
});
