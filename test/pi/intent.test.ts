import { expect, test } from "vitest";
import { executionRequest } from "../../src/service/intent.ts";

test.each([
	["Run this plan", undefined],
	["Please execute the plan now.", undefined],
	["execute plan greet", "greet"],
	["run the rate limit plan", "rate limit"],
	["execute docs/plan/greet/README.md", "docs/plan/greet/README.md"],
	["실행하자", undefined],
	["이 계획 실행해줘", undefined],
	["greet 계획을 실행하자!", "greet"],
])("%s asks to execute", (message, plan) => {
	expect(executionRequest(message)).toEqual({ plan });
});

test.each([
	"run tests",
	"don't run the plan",
	"how would you execute the plan?",
	"implement a cache",
	"do not execute the plan",
	"run the plan?",
	"go ahead",
	"run the plan by the team first",
	"테스트 실행하자",
])("%s does not", (message) => {
	expect(executionRequest(message)).toBeUndefined();
});
