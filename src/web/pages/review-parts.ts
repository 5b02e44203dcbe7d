// What a review says beside a plan's text. A plan's page and a run's both show it.
import { html } from "hono/html";
import { CHECK_MEANINGS } from "../../plan/check-edits.ts";
import type { Review } from "../../service/review.ts";
import type { Verdict } from "../../service/verdict.ts";
import { count, printable } from "../../workspace/text.ts";
import { inlineMarkdown } from "./markdown.ts";
import { badge, box, type Content, planApi } from "./parts.ts";
import { checkRow } from "./plan-text.ts";

/** Without a key the plan has no file yet, and so cannot be edited. */
type Shown = Review & { key?: string };

export function verdictBox(shown: Verdict | undefined): Content {
	if (!shown) return undefined;
	const { verdict, basis, objections } = shown;
	return box("Verdict", [
		html`${badge(verdict, verdict === "sound" ? "good" : "bad")} <span class="muted">${basis}</span>`,
		...objections.map((objection) => html`<p class="remark warn">${inlineMarkdown(objection)}</p>`),
	]);
}

export function plannedChecksBox({ checks }: Review): Content {
	const commands = new Set(checks.map(({ command }) => command));
	return box(
		"Checks that will run",
		[...commands].map((command) => checkRow(command)),
	);
}

export function findingsBox({ findings }: Review): Content {
	const { unchecked = [], other = [] } = Object.groupBy(
		findings.filter(({ kind }) => kind !== "ambiguous-check"),
		({ kind }) => (kind === "no-check" ? "unchecked" : "other"),
	);
	return box("In the repository", [
		...other.map(({ step, message }) => (step ? html`<a href="#s${step}">${message}</a>` : message)),
		unchecked.length > 0 && `${count(unchecked.length, "step")} with no check will be done on the agent's word.`,
	]);
}

function editButton({ key, revision }: Shown, label: string, route: string, body: object): Content {
	if (!key) return undefined;
	return html`<form action="${planApi(key)}/${route}" data-body="${JSON.stringify({ revision, ...body })}">
		<button>${label}</button></form>`;
}

export function unclearBox(review: Shown): Content {
	const rows = review.unclearChecks.map(({ step, line, text, commands }) => {
		const meanings = Object.entries(CHECK_MEANINGS).filter(([meaning]) => commands.length > 0 || meaning === "note");
		const buttons = meanings.map(([meaning, label]) => editButton(review, label, "clarify", { line, meaning }));
		return html`<a href="#s${step}">Step ${step}</a>: ${inlineMarkdown(text)}<div class="choices">${buttons}</div>`;
	});
	return box("Ambiguous checks: what do they mean?", rows);
}

export function suggestedBox(review: Shown): Content {
	const rows = review.suggestedChecks.map(
		(check) => html`${check.step ? `Step ${check.step}` : "Verification"}: <code>${printable(check.command)}</code>
			<div class="choices">${editButton(review, "Make it a check", "checks", check)}</div>`,
	);
	return box("Mentioned, but will not run", rows);
}
