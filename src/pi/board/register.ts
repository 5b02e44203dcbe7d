import type { Session } from "../session.ts";

export function registerBoard(_session: Session): void {}
