import { Briefing } from "./briefing.ts";
import { ModelChoice } from "./model.ts";
import { Drafts } from "./planning/drafts.ts";
import type { Session } from "./session.ts";
import { Status } from "./status.ts";
import { Tools } from "./tools.ts";
import { EditCards } from "./work/edit-cards.ts";
import { Work } from "./work/work.ts";

export interface Controllers {
	briefing: Briefing;
	drafts: Drafts;
	edits: EditCards;
	model: ModelChoice;
	status: Status;
	tools: Tools;
	work: Work;
}

export function controllersOf(session: Session): Controllers {
	return {
		briefing: session.use(Briefing),
		drafts: session.use(Drafts),
		edits: session.use(EditCards),
		model: session.use(ModelChoice),
		status: session.use(Status),
		tools: session.use(Tools),
		work: session.use(Work),
	};
}
