let queue: Promise<unknown> = Promise.resolve();

/**
 * Wraps every dynamic import of our own modules that may run inside Pi. Pi's loader hands a second importer a module
 * that the first is still evaluating, with its exports undefined, so imports take turns.
 */
export function load<T>(importing: () => Promise<T>): Promise<T> {
	const loaded = queue.then(importing);
	queue = loaded.catch(() => {});
	return loaded;
}
