// A plan's order in Pi: in the session, and with agents in the background.
import { expect, test } from "vitest";
import { call } from "../../harness/model.ts";
import { byStep, done, planOfSteps, stepIn } from "../../harness/steps.ts";
import { until } from "../../harness/wait.ts";
import { free, part } from "../worker/side-by-side.ts";
import { ARCHIVED, executing, held, loaded } from "./scene.ts";

const inSession = (number) => [part(number)[0], `[DONE:${number}]`];

test("review runs the plan in the background; the user goes on, is told when needed, steers, and merges", async () => {
	const claim = held(done());
	const scripts = {
		0: ["It is four."],
		1: [part(1)[0], claim, done()],
		2: [call("report_step", { status: "question", text: "Which colour?" }), ...part(2)],
		3: part(3),
	};
	const plan = planOfSteps([free, free, { after: [1, 2] }]);
	const { pi, model, project, marks } = await loaded(byStep(scripts), { plan });
	pi.type("/plan:review");
	const review = await pi.dialog(/Review/);
	expect(review.title).toContain("Order: 1, 2 → 3 (up to 2 side by side)");
	review.choose(/^Run in the background/);

	expect(await pi.notice(/Step 2 of run \w+ waits/)).toContain("Which colour?");
	await until(
		() => /1\. Part 1 +\d:\d\d \$0\.00\d +thinking/.test(pi.widget()),
		() => pi.widget(),
	);
	expect(pi.status()).toContain("1 waiting for you");
	await pi.prompt("What is two and two?");
	await pi.command("/plan:stop");
	await pi.notice(/runs elsewhere: \/uview/);

	pi.type("/plan:agents");
	for (const [step, words] of [
		[/^2/, "Blue"],
		[/^1/, "Be brief"],
	]) {
		await pi.choose(/Agents of run/, /^Steer or answer/);
		await pi.choose(/which one/, step);
		(await pi.dialog(/^(Answer|Tell)/)).answer(words);
	}
	await pi.choose(/Agents of run/, /^Look/);
	await pi.choose(/which one/, /^1/);
	const look = await pi.dialog(/^Step 1/);
	expect(look.title).toContain("path: part-1.txt");
	look.cancel();
	await pi.choose(/Agents of run/, /^Close/);

	claim.release();
	await pi.notice(/is done.*merges it/s);
	expect(model.requests.findLast((request) => stepIn(request) === 1).fresh).toContain("Be brief");
	pi.type("/plan:handoff");
	await pi.choose(/Hand-off/, /^Merge/);
	await pi.notice(/Merged groundwork/);
	expect([project.read("part-3.txt"), marks(ARCHIVED)]).toEqual(["3\n", "xxx"]);
});

test("a note that is added while the agents work is approved in review, and they go on with it", async () => {
	const work = held(part(1)[0]);
	const { pi, model } = await executing(
		byStep({ 1: [work, done()] }),
		{ plan: planOfSteps([free]) },
		"/plan:run background",
	);
	await until(() => model.requests.length);
	pi.type("/plan:review");
	await pi.choose(/Review/, /^Add a note/);
	(await pi.dialog(/note/i)).answer("Spell it colour");
	await pi.choose(/Spell it colour/, /^Execute/);
	await pi.notice(/goes on with the plan as it is now/);

	work.release();
	await pi.notice(/is done/);
	expect(model.requests[1].fresh).toContain("Spell it colour");
});

test("in the session, steps go in their order, and only those that were picked", async () => {
	const plan = planOfSteps([{ after: [2] }, free, free]);
	const { pi, model, marks } = await loaded([...inSession(2), ...inSession(1), ...inSession(3)], { plan });
	pi.type("/plan:review");
	await pi.choose(/Review/, /^Pick the steps/);
	(await pi.dialog(/Which steps/)).answer("1");
	await pi.notice(/need step 2 first/);
	await pi.choose(/Review/, /^Pick the steps/);
	(await pi.dialog(/Which steps/)).answer("1-2");
	await pi.choose(/only steps 1, 2/, /^Execute/);

	await pi.notice(/the chosen steps are done; that leaves step 3/);
	expect(marks()).toBe("xx ");
	expect(model.requests[0].text).toMatch(/leave them:\n3\. Part 3\n\nRemaining steps:\n2\. .*\n1\. /s);

	pi.type("/plan:review");
	await pi.choose(/Review/, /^Execute/);
	await pi.notice(/Plan complete/);
});

test("/plan:run takes --steps too", async () => {
	const script = byStep({ 1: part(1), 3: part(3) });
	const { pi, marks } = await executing(script, { plan: planOfSteps([{}, {}, {}]) }, "/plan:run --steps 1, 3");
	for (const step of [/step 1/i, /step 3/i]) await pi.choose(step, /^Accept$/);
	await pi.notice(/the chosen steps are done; that leaves step 2/);
	expect(marks()).toBe("x x");
});
