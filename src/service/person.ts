import { GroundworkError } from "../workspace/errors.ts";

/** Throws if this process was started from an agent's shell, to which Pi gives the session's id. */
export function requirePerson(what: string): void {
	if (!process.env.PI_SESSION_ID) return;
	throw new GroundworkError("invalid", `Only a person can ${what}, and this is an agent's shell. Ask the user.`);
}
