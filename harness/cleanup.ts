// Whatever the harness starts or makes registers its undoing here. Tests clean up after each case.
type Undo = () => unknown;
let pending: Undo[] = [];

export function onCleanUp(undo: Undo): void {
	pending.push(undo);
}

/** Takes all that was registered so far out of `cleanUp`, and returns the function that undoes it. */
export function keepUntilExit(): () => Promise<void> {
	const kept = pending.reverse();
	pending = [];
	return async () => {
		for (const undo of kept) await undo();
	};
}

export function cleanUp(): Promise<void> {
	return keepUntilExit()();
}
