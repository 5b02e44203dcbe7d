// The steps of a plan as a graph: a column for each stage, and a line from each step to those that need it.
import { html } from "hono/html";
import { directNeeds, stagesOf } from "../../plan/graph.ts";
import type { Plan } from "../../plan/parse.ts";
import type { Run, StepProgress } from "../../run/run.ts";
import { describeOrder, describePlace } from "../../service/order-report.ts";
import { describeProof } from "../../service/plans.ts";
import { clip } from "../../workspace/text.ts";
import type { Content, Html, Tone } from "./parts.ts";

type Shown = Pick<Run, "steps" | "agents">;
type Point = { x: number; y: number };

/** With more stages than fit the page, a step is only its number. */
const WIDE = { width: 168, height: 48, gapX: 40, gapY: 14 };
const SMALL = { width: 30, height: 26, gapX: 20, gapY: 12 };
type Size = typeof WIDE;
const MAX_WIDE_STAGES = 5;
const MAX_WIDE_ROWS = 8;
const MAX_STEPS = 500;
const MARGIN = 8;
const PAGE_WIDTH = 1080;
const MAX_GAP = 120;

function lookOf(run: Shown, step: StepProgress): [string, Tone] {
	const agent = run.agents.find(({ number }) => number === step.number);
	if (agent) return agent.state === "waiting" ? ["needs you", "warn"] : [agent.activity, "busy"];
	if (step.state === "done")
		return [describeProof(step), step.doubts.some(({ isAccepted }) => !isAccepted) ? "warn" : "good"];
	return [describePlace(run, step), step.state === "blocked" ? "bad" : "plain"];
}

function node(run: Shown, step: StepProgress, { x, y }: Point, size: Size): Html {
	const [state, tone] = lookOf(run, step);
	const title = `${step.number}. ${step.title.replaceAll("`", "")}`;
	const words =
		size === WIDE
			? html`<text x="10" y="20">${clip(title, 21)}</text><text x="10" y="37" class="state">${clip(state, 26)}</text>`
			: html`<text x="${size.width / 2}" y="17.5" text-anchor="middle">${step.number}</text>`;
	return html`<a id="graph-step-${step.number}" class="${tone} ${step.isLeftOut && "left-out"}" href="#s${step.number}" aria-label="${title}: ${state}">
		<title>${title}: ${state}</title><svg x="${x}" y="${y}" width="${size.width}" height="${size.height}">
		<rect x="1" y="1" width="${size.width - 2}" height="${size.height - 2}" rx="8"/>${words}</svg></a>`;
}

/** One that skips a stage runs in the gap below its row, so that it does not seem to touch the steps in between. */
function edge(from: Point, to: Point, isMet: boolean, { width, height, gapX, gapY }: Size): Html {
	const [start, end] = [
		{ x: from.x + width, y: from.y + height / 2 },
		{ x: to.x, y: to.y + height / 2 },
	];
	const curve = (a: Point, b: Point): string => `C${(a.x + b.x) / 2} ${a.y} ${(a.x + b.x) / 2} ${b.y} ${b.x} ${b.y}`;
	const y = from.y + height + gapY / 2;
	const [down, up] = [
		{ x: start.x + gapX, y },
		{ x: end.x - gapX, y },
	];
	const route = end.x - start.x > gapX ? `${curve(start, down)}H${up.x}${curve(up, end)}` : curve(start, end);
	return html`<path class="${isMet ? "met" : ""}" d="M${start.x} ${start.y}${route}"/>`;
}

/** Each step goes as near as it can to the rows of those that it needs. */
function layOut(stages: StepProgress[][], size: Size): Map<number, Point> {
	const points = new Map<number, Point>();
	const pull = ({ after }: StepProgress): number =>
		after.reduce((sum, needed) => sum + (points.get(needed)?.y ?? 0), 0) / (after.length || 1);
	for (const [column, stage] of stages.entries())
		for (const [row, { number }] of stage.toSorted((a, b) => pull(a) - pull(b)).entries())
			points.set(number, { x: column * (size.width + size.gapX), y: row * (size.height + size.gapY) });
	return points;
}

/** Nothing, unless the plan gives an order that can be followed. */
export function graphView(plan: Plan, run: Shown): Content {
	const { steps } = run;
	const order = describeOrder(plan);
	if (!order || steps.length > MAX_STEPS) return undefined;

	const stages = stagesOf(steps);
	const rows = Math.max(...stages.map(({ length }) => length));
	const gapX = Math.min(Math.max(PAGE_WIDTH / stages.length - SMALL.width, SMALL.gapX), MAX_GAP);
	const size = stages.length > MAX_WIDE_STAGES || rows > MAX_WIDE_ROWS ? { ...SMALL, gapX: Math.floor(gapX) } : WIDE;
	const points = layOut(stages, size);
	const at = (number: number): Point => points.get(number) ?? { x: 0, y: 0 };

	const edges = steps.flatMap((step) =>
		directNeeds(steps, step).map((needed) =>
			edge(at(needed), at(step.number), steps[needed - 1]?.state === "done", size),
		),
	);
	const width = stages.length * (size.width + size.gapX) - size.gapX + 2 * MARGIN;
	const height = rows * (size.height + size.gapY) - size.gapY + 2 * MARGIN;
	return html`<section id="graph" class="graph card" aria-label="The order of the steps"><p class="muted">Order: ${order}</p>
		<div><svg width="${width}" height="${height}" viewBox="${-MARGIN} ${-MARGIN} ${width} ${height}">
		<g>${edges}</g>${steps.map((step) => node(run, step, at(step.number), size))}</svg></div></section>`;
}
