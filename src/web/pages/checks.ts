// A plan's checks, each with its latest result or its running output, and the buttons to run, edit or waive it.
import { html } from "hono/html";
import type { RunningCheck } from "../../run/run.ts";
import type { CheckView, PlanChecks } from "../../service/checks.ts";
import { describeCheck, lastLines } from "../../service/report.ts";
import { revisionOf } from "../../service/review.ts";
import { printable } from "../../workspace/text.ts";
import { action, actionWithNote, box, type Content, elapsed, type Html, planApi } from "./parts.ts";

const LIVE_LINES = 12;

/** While the page has one of these, it is drawn again every second. */
export function runningView({ command, startedAt, output }: Omit<RunningCheck, "subject">): Html {
	return html`<div class="check" data-live><code>${printable(command)}</code>
		<span class="busy">${elapsed(startedAt)}</span>${output && html`<pre>${lastLines(output, LIVE_LINES).join("\n")}</pre>`}</div>`;
}

function buttons(
	key: string,
	revision: string,
	{ step, command, actions, latest, running }: CheckView,
	id: string,
): Content {
	const url = (name: string): string => `${planApi(key)}/checks/${name}`;
	const body = { revision, step, command };
	const post = (name: string, label: string): Html =>
		html`<form id="${name}-${id}" action="${url(name)}" data-body="${JSON.stringify(body)}"><button>${label}</button></form>`;
	const views: Record<CheckView["actions"][number], Content> = {
		rerun: !running?.isTrial && post("rerun", latest || running ? "Run again" : "Try"),
		reinstate: post("reinstate", "Undo the waiver"),
		waive: post("waive", "Waive"),
		edit: actionWithNote({
			id: `edit-${id}`,
			label: "Edit",
			title: "The check, as it is to run",
			help: "Leave it empty to remove it. A plan that is approved stays so.",
			url: url("edit"),
			body,
			field: "replacement",
			text: command,
			submit: "Save",
			style: "primary",
		}),
	};
	return actions.map((name) => views[name]);
}

function checkView(key: string, revision: string, check: CheckView): Html {
	const { step, command, latest, running, missing, isInTheWay, isWaived } = check;
	const id = revisionOf({ text: `${step} ${command}` });
	const tone =
		isWaived || check.passesAlready ? "warn" : isInTheWay || missing ? "bad" : latest?.passed ? "good" : "muted";
	const result = html`<details id="check-${id}" class="check" ${isInTheWay && "open"}>
		<summary><code>${printable(command)}</code><span class="${tone}">${describeCheck(check)}</span></summary>
		<pre>${latest?.output || "No output."}</pre></details>`;
	return html`<span class="muted">${step ? `Step ${step}` : "Verification"}</span>
		${running ? runningView({ command, ...running }) : result}<div class="choices">${buttons(key, revision, check, id)}</div>`;
}

export function checksBox(key: string, { revision, checks }: PlanChecks): Content {
	const canTry = checks.length > 1 && checks.every(({ actions, running }) => actions.includes("rerun") && !running);
	const isTrying = checks.some(({ running }) => running?.isTrial);
	return box("Checks", [
		...checks.map((check) => checkView(key, revision, check)),
		canTry && action("Try them all", `${planApi(key)}/checks/try`, { revision }),
		isTrying && action("Stop trying", `${planApi(key)}/checks/halt`),
	]);
}
