// A page in the terminal.
import type { KeybindingsManager, Theme } from "@earendil-works/pi-coding-agent";
import {
	type Component,
	type KeyId,
	matchesKey,
	type TUI,
	truncateToWidth,
	visibleWidth,
	wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { oneLine } from "../../workspace/text.ts";
import type { Action, Choice, Page, PageOptions, Position } from "./page.ts";

interface Setup<T> extends PageOptions {
	describe(): Page<T>;
	page: Page<T>;
	/** Whether the user was in the middle of typing when the page appeared. */
	typing: boolean;
	tui: TUI;
	theme: Theme;
	keybindings: KeybindingsManager;
	done(choice: Choice<T> | undefined): void;
}

/** A key counts only after this long without any. Keys meant for the editor keep pushing that moment back. */
const QUIET_MS = 250;
const QUIET_WHILE_TYPING_MS = 1200;
const GUTTER = 2;
const MAX_TEXT_WIDTH = 140;

/** Lays items out in lines, breaking only between them. */
function flow(items: string[], gap: string, width: number): string[] {
	const lines: string[] = [];
	for (const item of items) {
		const joined = `${lines.at(-1)}${gap}${item}`;
		if (lines.length && visibleWidth(joined) <= width) lines[lines.length - 1] = joined;
		else lines.push(` ${item}`);
	}
	return lines;
}

export class PageView<T> implements Component {
	readonly #setup: Setup<T>;
	readonly #position: Position;
	readonly #unsubscribe?: () => void;
	readonly #abort = (): void => this.#setup.done(undefined);
	#page: Page<T>;
	#layout?: { width: number; lines: string[]; rows: { from: number; to: number }[] };
	#height = 1;
	/** When the last key came, or else when the page was first drawn. */
	#lastKey = Infinity;
	#quiet: number;

	constructor(setup: Setup<T>) {
		this.#setup = setup;
		this.#page = setup.page;
		this.#position = setup.position ?? {};
		this.#quiet = setup.typing ? QUIET_WHILE_TYPING_MS : QUIET_MS;
		setup.signal?.addEventListener("abort", this.#abort);
		this.#unsubscribe = setup.subscribe?.(() => {
			this.#page = setup.describe();
			this.invalidate();
			setup.tui.requestRender();
		});
	}

	dispose(): void {
		this.#setup.signal?.removeEventListener("abort", this.#abort);
		this.#unsubscribe?.();
	}

	invalidate(): void {
		this.#layout = undefined;
	}

	handleInput(data: string): void {
		const { keybindings, done, tui } = this.#setup;
		const position = this.#position;
		const is = (...keys: KeyId[]): boolean => keys.some((key) => matchesKey(data, key));
		const bar = this.#page.actions.filter((action) => action.bar);
		const moveBar = (by: number): void => {
			position.bar = ((position.bar ?? 0) + by + bar.length) % (bar.length || 1);
		};
		tui.requestRender();
		if (keybindings.matches(data, "tui.select.cancel")) done(undefined);
		else if (keybindings.matches(data, "tui.select.up")) this.#step(-1);
		else if (keybindings.matches(data, "tui.select.down")) this.#step(1);
		else if (is("pageUp", "ctrl+b")) this.#scrollBy(1 - this.#height);
		else if (is("pageDown", "ctrl+f")) this.#scrollBy(this.#height - 1);
		else if (is("home")) this.#scrollBy(-Infinity);
		else if (is("end")) this.#scrollBy(Infinity);
		else if (is("left", "shift+tab")) moveBar(-1);
		else if (is("right", "tab")) moveBar(1);
		else if (this.#isAwake(data)) {
			const chosen = keybindings.matches(data, "tui.select.confirm")
				? (bar[position.bar ?? 0] ?? this.#page.actions[0])
				: undefined;
			const action = chosen ?? this.#page.actions.find(({ key }) => is(key as KeyId));
			if (action) done({ action: action.id, row: position.row ?? 0 });
		}
	}

	handleMouse({ type, wheelDelta = 0 }: { type: string; wheelDelta?: number }): { handled: true } | undefined {
		if (type !== "wheel") return undefined;
		this.#scrollBy(wheelDelta);
		this.#setup.tui.requestRender();
		return { handled: true };
	}

	render(width: number): string[] {
		const { theme, tui, inline } = this.#setup;
		const { title, facts = [] } = this.#page;
		const { lines, rows } = this.#lay(width);
		this.#lastKey = Math.min(this.#lastKey, Date.now());
		const header = [
			...wrapTextWithAnsi(theme.bold(theme.fg("accent", oneLine(title))), width - 2)
				.slice(0, inline ? 8 : 2)
				.map((line) => ` ${line}`),
			...flow(
				facts.map((fact) => theme.fg("muted", oneLine(fact))),
				theme.fg("dim", " · "),
				width,
			),
		];
		const footer = this.#footer(width);
		const room = Math.max(1, tui.terminal.rows - header.length - footer.length - (inline ? 8 : 2));
		this.#height = inline ? Math.min(room, lines.length) : room;
		this.#position.row = Math.max(0, Math.min(this.#position.row ?? 0, rows.length - 1));
		const cursor = rows[this.#position.row];
		// A page that opens on a later row opens with it in the middle.
		if (cursor && (this.#position.row > 0 || this.#position.centers))
			this.#position.scroll ??= cursor.from - Math.floor(this.#height / 2);
		if (this.#position.followsEnd) this.#position.scroll = this.#clamp(Infinity);
		const scroll = this.#clamp(this.#position.scroll ?? 0);
		const body = Array.from({ length: this.#height }, (_, offset) => {
			const at = scroll + offset;
			const marked = cursor && at >= cursor.from && at < cursor.to;
			return (marked ? theme.fg("accent", "▌ ") : "  ") + (lines[at] ?? "");
		});
		const place = lines.length > this.#height ? ` ${scroll + 1}–${scroll + this.#height} of ${lines.length} ─` : "";
		const rule = (label: string): string => theme.fg("border", "─".repeat(Math.max(0, width - label.length)) + label);
		const all = inline
			? [rule(""), ...header, "", ...body, "", ...footer, rule(place)]
			: [...header, rule(""), ...body, rule(place), ...footer];
		return all.map((line) => truncateToWidth(line, width, "…", true));
	}

	#isAwake(data: string): boolean {
		// A letter that means nothing here shows that the user is writing to the editor, and has not noticed the page.
		const isStray = /^[^\p{Cc}]+$/u.test(data) && !this.#page.actions.some(({ key }) => key === data);
		if (isStray) this.#quiet = QUIET_WHILE_TYPING_MS;
		this.#position.awake = !isStray && (this.#position.awake || Date.now() - this.#lastKey >= this.#quiet);
		this.#lastKey = Date.now();
		return this.#position.awake;
	}

	#footer(width: number): string[] {
		const { theme } = this.#setup;
		const bar = this.#page.actions.filter((action) => action.bar);
		const button = ({ key, label }: Action<T>, index: number): string =>
			index === (this.#position.bar ?? 0)
				? theme.inverse(theme.fg("accent", `›${label} (${key}) `))
				: ` ${label} ${theme.fg("dim", `(${key})`)} `;
		const hint = ({ key, label }: { key: string; label: string }): string =>
			`${theme.fg("dim", key)} ${theme.fg("muted", label)}`;
		const hints = [
			{ key: "↑↓", label: "move" },
			...this.#page.actions.filter((action) => !action.bar),
			{ key: "esc", label: "close" },
		];
		return [...flow(bar.map(button), " ", width), ...flow(hints.map(hint), "  ", width)];
	}

	#lay(width: number): { lines: string[]; rows: { from: number; to: number }[] } {
		if (this.#layout?.width === width) return this.#layout;
		const lines: string[] = [];
		const rows: { from: number; to: number }[] = [];
		for (const block of this.#page.blocks) {
			const from = lines.length;
			for (const line of block.render(Math.max(8, Math.min(width - GUTTER - 1, MAX_TEXT_WIDTH)), this.#setup.theme))
				lines.push(line);
			if (block.row !== undefined) rows.push({ from, to: lines.length });
		}
		this.#layout = { width, lines, rows };
		return this.#layout;
	}

	#clamp(scroll: number): number {
		return Math.max(0, Math.min(scroll, (this.#layout?.lines.length ?? 0) - this.#height));
	}

	/** Moves to the next row if it is in sight or next to it, else scrolls a line. */
	#step(by: 1 | -1): void {
		const position = this.#position;
		const scroll = this.#clamp(position.scroll ?? 0);
		const row = (position.row ?? 0) + by;
		const next = this.#layout?.rows[row];
		if (!next || next.from > scroll + this.#height || next.to < scroll) this.#scrollBy(by);
		else Object.assign(position, { row, scroll: Math.min(next.from, Math.max(scroll, next.to - this.#height)) });
	}

	/** The cursor follows, so that an action never hits a row that is out of sight while another is in it. */
	#scrollBy(lines: number): void {
		const position = this.#position;
		const scroll = this.#clamp(this.#clamp(position.scroll ?? 0) + lines);
		const visible = (this.#layout?.rows ?? []).flatMap(({ from, to }, row) =>
			to > scroll && from < scroll + this.#height ? [row] : [],
		);
		position.scroll = scroll;
		if (position.followsEnd !== undefined) position.followsEnd = scroll === this.#clamp(Infinity);
		if (!visible.includes(position.row ?? 0)) position.row = (lines > 0 ? visible[0] : visible.at(-1)) ?? position.row;
	}
}
