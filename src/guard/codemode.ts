// A script of Pi's `codemode` tool reaches the outside in two ways. Its tool calls pass the guard. Its `models`, which
// classify and draw for money, do not, so the script is run in a scope where they can only be listed.
import { PAID_MODELS_REFUSAL } from "./messages.ts";

const OPTIONS_LINE = /^[^\S\n]*\/\/ @options:[^\n]*\n/;

const SCOPE = `(() => {
	const refuse = () => { throw new Error(${JSON.stringify(PAID_MODELS_REFUSAL)}); };
	const members = Object.entries(globalThis.models ?? {});
	const models = Object.fromEntries(members.map(([name, member]) => [name, name.startsWith("get") ? member : refuse]));
	return { models, globalThis: Object.create(globalThis, { models: { value: models } }) };
})()`;

/** The script keeps its line numbers, and may declare a `models` of its own. */
export function withoutPaidModels(script: string): string {
	const options = OPTIONS_LINE.exec(script)?.[0] ?? "";
	return `${options}return (async ({ models, globalThis }) => {{ ${script.slice(options.length)}\n}})(${SCOPE});`;
}
