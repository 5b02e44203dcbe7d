// Keeps the page current: any event on its streams has it rendered again. A hidden tab holds no connection, and so
// neither uses up the browser's few nor counts a revision as seen.
import { ask, withKey } from "./key.js";
import { morph } from "./morph.js";
import { spellTimes } from "./times.js";

const EVENTS = ["change", "snapshot", "phase", "progress"];
const LIVE_MS = 1000;
const RETRY_MS = 1000;
/** A click that was on its way when the plan changed must not approve the new text unread. */
const HOLD_MS = 1500;

const page = document.getElementById("page");
const offline = document.getElementById("offline");
const sources = new Map();
const subjectOf = (url) => url.replace(/\?after=.*/, "");
let heldUntil = 0;
let shown;
let rendering;
let waiting;

/** Disables the decisions until `heldUntil`. */
function hold() {
	const left = heldUntil - Date.now();
	for (const button of page.querySelectorAll(":is(#do-approve, #do-run, #do-background) button"))
		button.disabled = left > 0;
	if (left > 0) setTimeout(hold, left);
}

async function render() {
	const response = await ask(location.href, { headers: { accept: "text/html" } });
	const text = await response.text();
	if (text === shown) return;
	shown = text;
	const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("page");
	// An error page would take the place of an edit that is not saved yet.
	if (!response.ok && document.getElementById("edit")) return;
	const seen = () => document.getElementById("head")?.dataset.seen;
	const before = seen();
	fresh.hidden = false;
	fresh.dataset.streams ??= page.dataset.streams;
	spellTimes(fresh);
	morph(page, fresh);
	// While a form is being sent, the change is the user's own.
	if (before && seen() && before !== seen() && !document.body.ariaBusy) {
		document.getElementById("moved-on").hidden = false;
		heldUntil = Date.now() + HOLD_MS;
	}
	hold();
	connect();
	document.dispatchEvent(new Event("rendered"));
}

/** Resolves once the page shows what was true when this was called. Calls that pile up share one rendering. */
export function refresh() {
	waiting ??= Promise.resolve(rendering).then(() => {
		waiting = undefined;
		rendering = render().catch(() => {});
		return rendering;
	});
	return waiting;
}

function listen(url) {
	const source = new EventSource(withKey(url));
	for (const name of EVENTS) source.addEventListener(name, refresh);
	source.onopen = () => {
		offline.hidden = true;
	};
	source.onerror = () => {
		offline.hidden = false;
		source.close();
		sources.delete(subjectOf(url));
		// A server that is back with another token says so on the page.
		refresh();
		setTimeout(connect, RETRY_MS);
	};
	return source;
}

function connect() {
	const urls = document.hidden ? [] : (page.dataset.streams?.split(" ").filter(Boolean) ?? []);
	const wanted = new Map(urls.map((url) => [subjectOf(url), url]));
	for (const [key, source] of sources) {
		if (wanted.has(key)) continue;
		source.close();
		sources.delete(key);
	}
	for (const [key, url] of wanted) if (!sources.has(key)) sources.set(key, listen(url));
}

// A running check's output is in no event.
setInterval(() => !document.hidden && page.querySelector("[data-live]") && refresh(), LIVE_MS);

document.addEventListener("visibilitychange", connect);
connect();
