// Limits that both the settings and the command line know. Reading the command line loads no schema.

/** Steps of one run that may be at work at once. */
export const MAX_JOBS = 32;
