// Comments on lines of a run's diff. They stay in this tab's storage, through reloads, until they are sent.
const KEY = `lines:${location.pathname}`;

/** The place that the open dialog is about. */
let target;

const isSame = (a, b) => a.path === b.path && a.line === b.line && a.quote === b.quote;

export const lineComments = () => JSON.parse(sessionStorage.getItem(KEY) ?? "[]");

export function setLineComments(comments) {
	sessionStorage.setItem(KEY, JSON.stringify(comments));
	show();
}

/** `element` is a line, or else anything in a file's card. */
function placeOf(element) {
	const { line } = element.dataset;
	const { path } = element.closest("[data-path]").dataset;
	return line ? { path, line: Number(line), quote: element.textContent } : { path };
}

function edit(place) {
	const dialog = document.getElementById("line-dialog");
	target = place;
	dialog.querySelector("code").textContent = place.line ? `${place.path}:${place.line}` : place.path;
	dialog.querySelector("pre").textContent = place.quote ?? "";
	dialog.querySelector("textarea").value = lineComments().find((each) => isSame(each, place))?.text ?? "";
	dialog.showModal();
}

function show() {
	const comments = lineComments();
	for (const old of document.querySelectorAll(".line-comment")) old.remove();
	for (const comment of comments) {
		const card = [...document.querySelectorAll("[data-path]")].find(({ dataset }) => dataset.path === comment.path);
		const lines = [...(card?.querySelectorAll(`[data-line="${comment.line}"]`) ?? [])];
		const note = Object.assign(document.createElement("button"), {
			className: "line-comment",
			textContent: comment.text,
		});
		note.onclick = () => edit(comment);
		(lines.find(({ textContent }) => textContent === comment.quote) ?? card?.querySelector("summary"))?.after(note);
	}
	const counter = document.querySelector("[data-line-count]");
	if (counter) counter.textContent = comments.length ? ` (${comments.length})` : "";
}

document.addEventListener("click", (event) => {
	const clicked = event.target.closest("[data-line], [data-comments]");
	const isSelecting = !getSelection().isCollapsed;
	if (!clicked?.closest("[data-path]")?.dataset.path || isSelecting) return;
	event.preventDefault();
	edit(placeOf(clicked));
});

// As it is typed, so that closing the dialog loses nothing.
document.addEventListener("input", ({ target: box }) => {
	if (box.id !== "line-note") return;
	const text = box.value.trim();
	const others = lineComments().filter((each) => !isSame(each, target));
	setLineComments(text ? [...others, { ...target, text }] : others);
});

document.addEventListener("rendered", show);
show();
