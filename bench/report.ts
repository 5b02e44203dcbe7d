// What every benchmark shares: timing and the lines of the report.
export function median(values: number[]): number {
	return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export const mean = (values: number[]): number => values.reduce((a, b) => a + b, 0) / values.length;

export async function time(work: () => unknown): Promise<number> {
	const start = performance.now();
	await work();
	return performance.now() - start;
}

/** The median time of `work`, in milliseconds. */
export async function medianTime(runs: number, work: (run: number) => unknown): Promise<number> {
	const times: number[] = [];
	for (let run = 0; run < runs; run++) times.push(await time(() => work(run)));
	return median(times);
}

export function report(what: string, value: number, unit: string, target = ""): void {
	const figure = `${Number(value.toPrecision(3))} ${unit}`;
	console.log(`  ${what.padEnd(72)}${figure.padStart(16)}${target && `   target ${target}`}`);
}
