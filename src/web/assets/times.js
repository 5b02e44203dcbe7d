// Spells the page's times, which the server gives as numbers.
const UNITS = [
	["day", 86_400_000],
	["hour", 3_600_000],
	["minute", 60_000],
];
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

function ago(at) {
	const [unit, length] = UNITS.find(([, each]) => Date.now() - at >= each) ?? [];
	return unit ? relative.format(-Math.floor((Date.now() - at) / length), unit) : "just now";
}

function span(ms) {
	const seconds = Math.max(ms, 0) / 1000;
	return seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export function spellTimes(root = document) {
	for (const time of root.querySelectorAll("time")) {
		const { ago: at, from, to } = time.dataset;
		const text = at ? ago(Number(at)) : span(Number(to || Date.now()) - Number(from));
		if (time.textContent !== text) time.textContent = text;
	}
}
