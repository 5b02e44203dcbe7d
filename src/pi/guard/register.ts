import type { Session } from "../session.ts";

export function registerGuard(_session: Session): void {}
