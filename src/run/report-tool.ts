// The tool through which an agent in a fresh session reports. A conversation that is under way does without it, since a
// new tool would miss the prompt cache. Pi loads this file at start-up, so it imports nothing.

export const REPORT_TOOL = {
	name: "report_step",
	label: "Report",
	description:
		"Report on a step of the plan. For done, Groundwork runs the step's check and this call's result is the check's.",
	parameters: {
		type: "object",
		properties: {
			step: { type: "integer", minimum: 1, description: "Its number. Default: the step that you are on." },
			status: {
				type: "string",
				enum: ["done", "blocked", "question", "replan"],
				description:
					"blocked: something only the user can mend is in the way. question: you need their judgement. replan: the plan itself is wrong.",
			},
			text: {
				type: "string",
				description:
					"For done, what you did and what later steps must know, in two lines. Else the reason or the question.",
			},
		},
		required: ["status", "text"],
	},
	// The calls before it in a reply are then part of the step, and those after it are not.
	executionMode: "sequential",
} as const;

export interface StepReport {
	step?: number;
	status: (typeof REPORT_TOOL.parameters.properties.status.enum)[number];
	text: string;
}
