import type { Session } from "../session.ts";

export function registerProject(_session: Session): void {}
