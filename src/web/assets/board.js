// The board's script: dialogs, keys and anchors. All that it shows is rendered by the server.
import "./forms.js";
import { withKey } from "./key.js";
import { spellTimes } from "./times.js";

function moveToStep(by) {
	const steps = [...document.querySelectorAll(".step")];
	const next = steps[steps.indexOf(document.activeElement.closest(".step")) + by];
	next?.focus({ preventScroll: true });
	next?.scrollIntoView({ block: "nearest" });
}

function comment(within = document.activeElement) {
	const details = within.closest(".step")?.querySelector(".comment");
	if (!details) return;
	details.open = true;
	details.querySelector("textarea").focus();
}

const KEYS = { j: () => moveToStep(1), k: () => moveToStep(-1), c: comment };

document.addEventListener("keydown", (event) => {
	const { key, target } = event;
	const isCommand = event.ctrlKey || event.metaKey;
	if (target.matches("textarea, input")) {
		if (isCommand && (key === "Enter" || key === "s")) {
			event.preventDefault();
			target.form?.requestSubmit();
		} else if (key === "Escape") target.closest(".step")?.focus();
	} else if (!isCommand && !event.altKey && Object.hasOwn(KEYS, key)) {
		event.preventDefault();
		KEYS[key]();
	}
});

document.addEventListener("click", (event) => {
	const { target } = event;
	document.getElementById(target.closest("[data-opens]")?.dataset.opens)?.showModal();
	target.closest("[data-closes]")?.closest("dialog").close();
	const download = target.closest("a[download]");
	if (download) download.href = withKey(download.href);
	const linked = document.getElementById(target.closest("a[href^='#']")?.hash.slice(1));
	if (linked instanceof HTMLDetailsElement) linked.open = true;
	if (target.matches(".comment:not([open]) > summary")) {
		event.preventDefault();
		comment(target);
	}
});

spellTimes();
setInterval(spellTimes, 200);
