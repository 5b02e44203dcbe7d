export type ErrorKind = "invalid" | "not-found" | "conflict" | "limit";

/** A failure whose message is written for the user: what happened, to what, and what to do next. */
export class GroundworkError extends Error {
	readonly kind: ErrorKind;

	constructor(kind: ErrorKind, message: string) {
		super(message);
		this.name = "GroundworkError";
		this.kind = kind;
	}
}

const ADVICE: Record<string, string> = {
	ENOSPC: "The disk is full; free some space and try again.",
	EDQUOT: "The disk quota is used up; free some space and try again.",
	EROFS: "The disk is read-only.",
	ENOENT: "Check the path.",
	EACCES: "Check the file's permissions.",
};

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
	return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** One message for any thrown value, with no stack trace. */
export function describeError(error: unknown): string {
	const message = error instanceof Error ? error.message : String(error);
	const advice = ADVICE[errorCode(error) ?? ""];
	return advice ? `${message}. ${advice}` : message;
}
