// What Pi's agent is told of the work. An unattended agent gets the same.
export { executionReminder, focusedStep, planBrief, rules, stepBrief } from "../run/brief.ts";
