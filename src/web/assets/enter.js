// Puts the page that was asked for in the place of the entry page. The request waits, so that the browser finds the page
// complete when it restores its scroll position or follows an anchor.
{
	const entry = document.getElementById("page");
	if (entry.dataset.key) {
		// Unlike a cookie, this belongs to one port.
		localStorage.setItem("key", entry.dataset.key);
		history.replaceState(null, "", "/");
	}

	const request = new XMLHttpRequest();
	request.open("GET", location.href, false);
	request.setRequestHeader("accept", "text/html");
	request.setRequestHeader("authorization", `Bearer ${localStorage.getItem("key")}`);
	request.send();

	const fresh = new DOMParser().parseFromString(request.responseText, "text/html");
	if (request.status === 401) {
		entry.hidden = false;
	} else {
		document.title = fresh.title;
		document.body.replaceChildren(...fresh.body.childNodes);
	}

	// The page can be used before its other scripts have come. A form that is sent by then waits for them.
	let early;
	const hold = (event) => {
		event.preventDefault();
		early = event.target;
	};
	document.addEventListener("submit", hold);
	document.addEventListener("DOMContentLoaded", () => {
		document.removeEventListener("submit", hold);
		early?.requestSubmit();
	});
}
