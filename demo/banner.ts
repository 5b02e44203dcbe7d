// Loaded beside Groundwork in the demo: says that the model is scripted, and types the first request.
import { REQUEST } from "./sample.ts";

export default function (pi) {
	pi.on("session_start", (event, ctx) => {
		const text = "DEMO: a scripted model, not a real one, on a throwaway project. /quit ends it.";
		ctx.ui.setWidget("demo", [ctx.ui.theme.fg("warning", text)], { placement: "belowEditor" });
		if (event.reason !== "startup") return;
		ctx.ui.setEditorText(REQUEST);
		ctx.ui.notify(
			"Press Enter to plan this change. In its review, b has agents do the steps side by side. To use a real model, set one up in Pi (/login) and run `npm start`.",
		);
	});
}
