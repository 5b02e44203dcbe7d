// What each signal counts for.

/** `node bench/fit.ts impact` prints this table. */
export const FITTED_WEIGHTS = {
	follows: 0.39,
	leads: 1.61,
	followsFolder: 1.25,
	activity: 0.21,
	uses: 0.1,
	isUsed: 0.3,
	isNamesake: -0.29,
	isItsTest: 0.82,
	isRoutine: -2.7,
	isTest: 1.02,
	isDoc: 0.09,
	isData: 1.66,
	isAside: -0.94,
	path: 1.33,
	text: 0.72,
	docText: 1.19,
	hasItsPath: 0.26,
};

/** What a change can break must be looked at even when it needs no edit, so history undervalues these. */
export const ADDED_WEIGHTS = {
	imports: 0.8,
	isItsTest: 1,
	isNamesake: 0.5,
	isListedWith: 1,
	isTraced: 3,
};
