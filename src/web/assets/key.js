// Sends the key that `enter.js` has kept.
const key = () => localStorage.getItem("key");

export function ask(url, { headers, ...request } = {}) {
	return fetch(url, { ...request, headers: { ...headers, authorization: `Bearer ${key()}` } });
}

/** For what can send no header: a stream of events, and a link to plain text. */
export function withKey(address) {
	const url = new URL(address, location.href);
	url.searchParams.set("key", key());
	return url.href;
}
