// A line that stays in the transcript and the timeline. The model never sees it.
export const NOTE = "groundwork-note";

export interface Note {
	text: string;
	tone: "success" | "error" | "warning";
}
