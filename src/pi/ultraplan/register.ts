import type { Session } from "../session.ts";

export function registerUltraplan(_session: Session): void {}
