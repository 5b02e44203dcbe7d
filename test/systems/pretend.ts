import { onCleanUp } from "../../harness/cleanup.ts";

/** Until the end of the test. */
export function pretendToBe(value) {
	const real = process.platform;
	Object.defineProperty(process, "platform", { value });
	onCleanUp(() => Object.defineProperty(process, "platform", { value: real }));
}
