// What the API answers with. Objects are open: a later version may add fields.
import { arr, bool, int, nullable, num, obj, oneOf, opt, str } from "@earendil-works/pi-schema";
import { STATUSES } from "../../service/runs.ts";

export const open: typeof obj = (properties) => obj(properties, { open: true });

const time = num({ description: "Milliseconds since the epoch." });
const texts = arr(str());

export const words = str({ maxLength: 10_000 });
export const ok = open({ ok: bool() });

export const runStatus = oneOf(STATUSES);

const doubt = open({
	step: nullable(str({ description: "The id of its step. Null if it is about the whole plan." })),
	kind: str(),
	message: str(),
	lines: opt(arr(open({ path: str(), line: int(), sign: str(), text: str() }))),
});

const agent = open({
	step: str({ description: "The id of its step." }),
	number: int(),
	title: str(),
	state: oneOf(["working", "checking", "queued", "waiting"]),
	activity: str({ description: "What it is doing, or why it waits." }),
	usd: num(),
	actions: texts,
});

const runFields = {
	sessionId: str(),
	status: runStatus,
	mode: oneOf(["plan", "execute", "eval"]),
	prompt: str(),
	model: opt(str()),
	way: opt(str({ description: "Who does the steps: session, sessions or unattended." })),
	checkout: opt(oneOf(["own", "private"])),
	progress: opt(str()),
	check: opt(open({ subject: str(), command: str(), startedAt: time, output: str() })),
	agents: arr(agent, { description: "Those that have begun a step and not yet landed it." }),
	doubts: arr(doubt, { description: "Those that nobody has accepted." }),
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
	mergedInto: opt(str()),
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

const result = open({ command: str(), passed: bool(), outcome: str(), output: str(), ms: num() });
const results = arr(result);

export const check = open({
	step: opt(int()),
	command: str(),
	latest: opt(result),
	running: opt(open({ startedAt: time, output: str() })),
	missing: opt(str({ description: "Why it cannot run." })),
	isWaived: bool(),
	actions: texts,
});

const stepFields = {
	number: int(),
	id: nullable(str()),
	title: str(),
	state: oneOf(["open", "done", "blocked"]),
	after: arr(int(), { description: "The numbers of the steps that it needs." }),
	proof: nullable(oneOf(["proven", "passed", "word", "hand", "waived"], { description: "Why it counts as done." })),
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

const diffLine = open({ kind: oneOf(["hunk", "added", "removed", "same"]), text: str(), line: int() });
const fileDiff = open({
	path: str(),
	status: str(),
	added: int(),
	removed: int(),
	folded: opt(str()),
	isMixed: opt(bool()),
	lines: arr(diffLine),
});

export const handOff = open({
	title: str(),
	steps: arr(open({ ...stepFields, report: opt(str()) })),
	doubts: arr(doubt),
	finalChecks: results,
	manualChecks: arr(open({ step: opt(int()), text: str() })),
	drift: texts,
	review: open({ isReviewed: bool(), findings: arr(open({ kind: str(), text: str() })), error: opt(str()) }),
	files: nullable(arr(fileDiff)),
	commitMessage: opt(str()),
	unsure: texts,
	cost: runFields.cost,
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
