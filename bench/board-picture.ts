// `node bench/board-picture.ts` remakes docs/images/board.png: the real server and pipeline, with a scripted model.
import path from "node:path";
import { cleanUp } from "../harness/cleanup.ts";
import { buildPackage, PACKAGE } from "../harness/cli.ts";
import { against, lensOf, SOUND, setUp } from "../test/panel/panel-model.ts";
import { launchBrowser, openPage, serve } from "../test/web/served.ts";

const DRAFT = `# Plan: Rate-limit login

Count failed logins in a sliding window, and answer 429 past five a minute. The counts live in memory, since the
service runs as one process.

## Steps

1. Add a sliding-window limiter
   - Files: \`src/limiter.js\` (new), \`test/limiter.test.js\` (new)
   - Check: \`node --test test/limiter.test.js\`
2. Use it in the login route
   - Files: \`src/login.js\`, \`test/login.test.js\` (new)
   - Check: \`node --test test/login.test.js\`

## Verification

- \`node --test\`
`;
const DELAYS = { pragmatist: 1300, adversary: 2100, scale: 1700, correctness: 900, security: 1200, feasibility: 700 };

buildPackage();
const browser = await launchBrowser();
try {
	const { project } = await setUp(
		{
			plan: (request) => ({ text: DRAFT, delayMs: DELAYS[lensOf(request)] }),
			synthesize: { text: '{"base": "A", "steps": ["A1", "A2"]}', delayMs: 600 },
			repair: { text: '{"amend": [{"id": "P2", "note": "Count per account as well as per address"}]}', delayMs: 500 },
			verify(request) {
				const objects = lensOf(request) === "security" && !request.text.includes("per account");
				const text = objects ? against("Many addresses can still guess one account's password.", true) : SOUND;
				return { text, delayMs: DELAYS[lensOf(request)] };
			},
		},
		{ PI_MODEL: "scripted-model", PI_COST_JSON: '{"default": {"inPer1k": 0.003, "outPer1k": 0.015}}' },
		{ name: "shop" },
	);
	const page = await openPage(browser, (await serve(project)).link, { viewport: { width: 1200, height: 910 } });
	await page.getByLabel("What to plan").fill("Rate-limit the login route");
	await page.press("Start a run");
	await page.shows("Needs your decision");
	await page.screenshot({ path: path.join(PACKAGE, "docs", "images", "board.png") });
} finally {
	await cleanUp();
	await browser.close();
}
