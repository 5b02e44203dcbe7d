// Remakes docs/images/review.png: real Pi in tmux, and its screen, colours included, drawn by Chromium.
import path from "node:path";
import { html, raw } from "hono/html";
import { chromium } from "playwright-core";
import { FILES, PLAN } from "../demo/sample.ts";
import { cleanUp } from "../harness/cleanup.ts";
import { PACKAGE } from "../harness/cli.ts";
import { startModel } from "../harness/model.ts";
import { findProgram } from "../harness/programs.ts";
import { createProject } from "../harness/project.ts";
import { startTerminal } from "../harness/terminal.ts";

const [FOREGROUND, BACKGROUND] = ["#d8dae0", "#17191f"];

function toHtml(screen: string): string {
	let [color, bold, inverse] = [FOREGROUND, false, false];
	const spans = screen.split("\u001b[").map((part) => {
		const [, codes = "", text] = /^(?:([\d;]*)m)?(.*)$/s.exec(part);
		const rgb = /38;2;(\d+);(\d+);(\d+)/.exec(codes);
		const others = codes.replace(/[34]8;2;\d+;\d+;\d+/g, "").split(";");
		if (others.includes("0")) [color, bold, inverse] = [FOREGROUND, false, false];
		if (others.includes("39")) color = FOREGROUND;
		if (rgb) color = `rgb(${rgb.slice(1)})`;
		bold ||= others.includes("1");
		inverse ||= others.includes("7");
		const paint = inverse ? `color:${BACKGROUND};background:${color}` : `color:${color}`;
		return html`<span style="${paint};font-weight:${bold ? 700 : 400}">${text}</span>`;
	});
	const style = `display:inline-block;margin:0;padding:14px;font:14px/1.18 'DejaVu Sans Mono';background:${BACKGROUND}`;
	return String(html`<pre style="${style}">${raw(spans.join("").trimEnd())}</pre>`);
}

try {
	const plan = PLAN.replace(/## Discussion Queue[^#]*/, "");
	const project = createProject({ ...FILES, "docs/plan/rate-limit-login/README.md": plan });
	const options = {
		columns: 100,
		rows: 42,
		env: { COLORTERM: "truecolor", PI_TRUE_COLOR: "1" },
		piSettings: { theme: "dark" },
	};
	const terminal = await startTerminal(project, await startModel(), options);
	await terminal.submit("/plan:review");
	await terminal.shows("Review plan");
	await new Promise((resolve) => setTimeout(resolve, 600));
	terminal.press("Down", "m");
	await terminal.shows("Comment on step");
	await terminal.submit("Send Retry-After with the 429");
	await terminal.shows("1 comment");
	const browser = await chromium.launch({
		executablePath: findProgram("chromium"),
		args: ["--disable-background-networking"],
	});
	const page = await browser.newPage({ deviceScaleFactor: 1.5 });
	await page.setContent(toHtml(terminal.tmux("capture-pane", "-p", "-e", "-N")));
	await page.locator("pre").screenshot({ path: path.join(PACKAGE, "docs", "images", "review.png") });
	await browser.close();
} finally {
	await cleanUp();
}
