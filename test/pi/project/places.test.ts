import { expect, it } from "vitest";
import { bash, startModel } from "../../../harness/model.ts";
import { startPi } from "../../../harness/pi.ts";
import { createProject, writeFiles } from "../../../harness/project.ts";
import { expectOnlyAppends, scene } from "../scene.ts";

const deep = Array.from({ length: 80 }, (_, n) => [
	`packages/a-rather-long-package-name/src/feature-${n}/login-form.js`,
	`export function showLoginForm${n}() {}\n`,
]);
const files = { "src/limiter.js": "export function limitLoginAttempts() {}\n", ...Object.fromEntries(deep) };
const listIn = (text) => /Likely places.*(\n(- |\().*)+/.exec(text)?.[0];

it("gives the first request of each planning session its best paths and symbols, in 600 tokens", async () => {
	const { pi, model } = await scene([bash("ls"), "Hello.", "Yes?", "How many?", "Good.", "Bye.", "Again."], { files });
	await pi.prompt("login attempts");
	expect(listIn(model.last.text)).toBeUndefined();

	await pi.prompt("/plan zebra");
	expect(listIn(model.last.text)).toBeUndefined();
	await pi.prompt("limit the attempts at login");
	expect(listIn(model.last.fresh).split("\n")[1]).toBe("- src/limiter.js 1-1 limitLoginAttempts");
	expect(listIn(model.last.fresh).length / 3).toBeLessThanOrEqual(600);
	await pi.prompt("five login attempts");
	expect(listIn(model.last.fresh)).toBeUndefined();

	await pi.command("/plan");
	await pi.prompt("thanks");
	await pi.prompt("/plan restyle showLoginForm7");
	expect(listIn(model.last.fresh).split("\n")[1]).toContain("feature-7/");
	expectOnlyAppends(model);
	expect(pi.errors()).toEqual([]);
});

it("does not search a home folder", async () => {
	const project = createProject();
	writeFiles(project.home, { "letters/login.md": "My login is late." });
	const model = await startModel(["Which project?"]);
	await (await startPi(project, model, { cwd: project.home, args: ["--plan"] })).prompt("fix the login");
	expect(model.last.text).not.toContain("letters");
});
