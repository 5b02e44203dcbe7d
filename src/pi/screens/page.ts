// Every screen is a page: a title, blocks that scroll, and actions. One description serves the terminal and, where Pi
// has only dialogs, `select`.
import type { Theme } from "@earendil-works/pi-coding-agent";

export interface Block {
	render(width: number, theme: Theme): readonly string[];
	/** The block as plain text, for dialogs. */
	text: string;
	/** Present on a block that the cursor can rest on: its name in a list of choices. */
	row?: string;
}

export interface Action<T> {
	id: T;
	key: string;
	/** Short, for the terminal. */
	label: string;
	/** In full, for dialogs. */
	long?: string;
	/** On the action bar, rather than among the key hints. */
	bar?: boolean;
	/** It acts on the row under the cursor. */
	onRow?: boolean;
}

export interface Page<T> {
	title: string;
	/** Short facts that stay in sight under the title. */
	facts?: string[];
	blocks: Block[];
	actions: Action<T>[];
}

export interface Choice<T> {
	action: T;
	/** The cursor's place among the blocks that are rows. */
	row: number;
}

export interface Position {
	scroll?: number;
	row?: number;
	bar?: number;
	/** Without a `scroll`, even the first row is brought to the middle, as any later one is. */
	centers?: boolean;
	/** Whether the page stays scrolled to its end as it grows, for as long as it is there. */
	followsEnd?: boolean;
	/** Whether the user has been seen to read the page, so that keys count at once. */
	awake?: boolean;
}

export interface PageOptions {
	signal?: AbortSignal;
	/** Pass the same object again to reopen a page where it was. */
	position?: Position;
	/** Take the editor's place instead of the whole terminal. */
	inline?: boolean;
	/** Called with a function that redraws the page; gives the function that stops calling it. */
	subscribe?(refresh: () => void): () => void;
}
