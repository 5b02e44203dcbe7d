// Makes the page like a newly rendered one while keeping its elements, and so the focus, the scroll position, what is
// being typed and what is folded out. An element marked `data-keep` is left alone.

function copyAttributes(old, fresh) {
	for (const { name } of [...old.attributes])
		if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
	for (const { name, value } of fresh.attributes)
		if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
}

/** What is being typed in it must outlast its subject, such as an agent that finishes. */
const holdsOpenDialog = (node) => node.matches?.("dialog[open], :has(dialog[open])");

export function morph(old, fresh) {
	if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
	copyAttributes(old, fresh);
	const keyOf = (element) => `${element.nodeName}#${element.id}`;
	const spare = Map.groupBy([...old.children].reverse(), keyOf);
	const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.pop(), node]);
	// An element that moves loses the focus, so text is always made anew around the elements that stay.
	const staying = new Set(pairs.map(([kept]) => kept));
	for (const node of [...old.childNodes]) if (!staying.has(node) && !holdsOpenDialog(node)) node.remove();
	let next = old.firstChild;
	for (const [kept, node] of pairs) {
		if (kept && kept === next) next = next.nextSibling;
		else old.insertBefore(kept ?? node, next);
		if (kept) morph(kept, node);
	}
}
