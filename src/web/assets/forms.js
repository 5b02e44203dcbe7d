// Sends the page's forms to the API as JSON, and keeps comments until they are sent.
import { ask } from "./key.js";
import { lineComments, setLineComments } from "./line-comments.js";
import { refresh } from "./live.js";

const toast = document.getElementById("toast");

const isApproval = (form) => form.matches("#do-approve, #do-run, #do-background");
const commentBoxes = () => [...document.querySelectorAll("[data-step]")];
const draftKey = (box) => `${location.pathname} ${box.id}`;

/** A comment whose step is gone or reworded goes into the note of the refinement. */
function rescueComments() {
	const note = document.querySelector("#refine [name=note]");
	const present = commentBoxes().map(draftKey);
	for (const [key, text] of note && present.length ? Object.entries(sessionStorage) : []) {
		if (!key.startsWith(`${location.pathname} `) || present.includes(key)) continue;
		sessionStorage.removeItem(key);
		if (!text.trim()) continue;
		note.value += `${text}\n`;
		toast.textContent = "A step that you commented on has changed. Your comment is now in the note under Refine.";
	}
}

function showComments() {
	rescueComments();
	for (const box of commentBoxes()) {
		box.value ||= sessionStorage.getItem(draftKey(box)) ?? "";
		if (box.value) box.closest("details").open = true;
	}
	const written = commentBoxes().filter((box) => box.value.trim()).length;
	const counter = document.querySelector("[data-comment-count]");
	if (counter) counter.textContent = written ? ` (${written})` : "";
}

function answerOf(fieldset) {
	const chosen = fieldset.querySelector(":checked");
	const text = fieldset.querySelector("[type=text]").value.trim();
	const answer = chosen ? JSON.parse(chosen.value) : text && { status: "answered" };
	if (!answer) return [];
	return {
		...answer,
		question: Number(fieldset.dataset.question),
		text: [answer.text, text].filter(Boolean).join(". "),
	};
}

function bodyOf(form) {
	const body = JSON.parse(form.dataset.body ?? "{}");
	const elements = [...form.elements];
	for (const { name, type, value, checked } of elements) {
		if (type === "checkbox") body[name] = checked;
		else if (name && type !== "radio") body[name] = value;
	}
	if (isApproval(form)) body.note = document.getElementById("approval-note")?.value;
	if (form.id === "refine")
		body.comments = commentBoxes().flatMap(({ dataset, value }) =>
			value.trim() ? { step: Number(dataset.step), text: value } : [],
		);
	if (form.id === "comments") body.comments = lineComments();
	if (form.id !== "answers") return body;
	const questions = elements.filter(({ dataset }) => dataset.question);
	body.answers = questions.flatMap(answerOf);
	if (body.answers.length > 0) return body;
	questions[0].querySelector("input").focus();
	throw new Error("Choose or type an answer first.");
}

async function send(form) {
	const request = { method: form.dataset.method ?? "POST", body: JSON.stringify(bodyOf(form)) };
	const response = await ask(form.action, { ...request, headers: { "content-type": "application/json" } }).catch(() => {
		throw new Error("The server cannot be reached. Is it still running?");
	});
	const { error, sessionId, commit, notes, summary } = await response.json();
	if (!response.ok) throw new Error(error);
	if (form.id === "refine") for (const box of commentBoxes()) sessionStorage.removeItem(draftKey(box));
	if (form.id === "comments") setLineComments([]);
	toast.classList.toggle("good", Boolean(commit));
	if (summary) toast.textContent = summary;
	else if (commit) toast.textContent = [`Committed as ${commit}.`, ...notes].join(" ");
	form.reset();
	form.closest("dialog")?.close();
	const next = sessionId ? `/board/runs/${sessionId}` : form.dataset.then;
	if (next) location.assign(next);
	else await refresh();
}

/** An open dialog covers the toast, so it has a place of its own. */
function report(form, message) {
	toast.classList.remove("good");
	(form.querySelector(".fault") ?? toast).textContent = message;
}

toast?.addEventListener("click", () => toast.replaceChildren());

document.addEventListener("submit", async (event) => {
	const form = event.target;
	if (form.method === "dialog") return;
	const button = [...form.elements].findLast(({ type }) => type === "submit");
	event.preventDefault();
	if (button.disabled || document.body.ariaBusy) return;
	if (
		isApproval(form) &&
		commentBoxes().some((box) => box.value.trim()) &&
		!confirm("Your comments have not been sent. Go on without them?")
	)
		return;
	if (form.id === "do-discard" && !confirm("A discarded run cannot be resumed. Its files stay. Discard it?")) return;
	document.body.ariaBusy = "true";
	report(form, "");
	await send(form).catch((error) => report(form, error.message));
	document.body.ariaBusy = null;
	showComments();
	// A refusal often means that the page is behind.
	refresh();
});

document.addEventListener("input", ({ target }) => {
	if (!target.dataset.step) return;
	sessionStorage.setItem(draftKey(target), target.value);
	showComments();
});
document.addEventListener("rendered", showComments);
showComments();

addEventListener("beforeunload", (event) => {
	const source = document.querySelector(".source");
	if (source && source.value !== source.defaultValue) event.preventDefault();
});
