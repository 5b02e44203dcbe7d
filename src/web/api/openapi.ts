import { readFileSync } from "node:fs";
import path from "node:path";
import { obj, type Schema, str } from "@earendil-works/pi-schema";
import { PACKAGE_ROOT } from "../../workspace/paths.ts";
import { type Route, route } from "./route.ts";

const json = (schema: Schema): object => ({ content: { "application/json": { schema } } });

function operation({ method, path: address, summary, input, output }: Route): object {
	const id = address.includes(":id") ? [{ name: "id", in: "path", required: true, schema: str() }] : [];
	const query = Object.entries((method === "get" && input?.properties) || {});
	const answer = typeof output === "string" ? { content: { [output]: { schema: str() } } } : json(output);
	const required = Array.isArray(input?.required) && input.required.length > 0;
	return {
		summary,
		security: address === "/health" ? [] : undefined,
		parameters: [...id, ...query.map(([name, schema]) => ({ name, in: "query", schema }))],
		requestBody: method !== "get" && input ? { required, ...json(input) } : undefined,
		responses: {
			200: { description: "Success", ...answer },
			default: { description: "What went wrong, and what to do next", ...json(obj({ error: str() })) },
		},
	};
}

export function openApiRoute(routes: Route[]): Route {
	const { version } = JSON.parse(readFileSync(path.join(PACKAGE_ROOT, "package.json"), "utf8"));
	const paths = [...Map.groupBy(routes, (each) => each.path.replace(":id", "{id}"))].map(([address, same]) => [
		address,
		Object.fromEntries(same.map((each) => [each.method, operation(each)])),
	]);
	const document = {
		openapi: "3.1.0",
		info: { title: "Groundwork", version },
		components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
		security: [{ token: [] }],
		paths: Object.fromEntries(paths),
	};
	return route({
		method: "get",
		path: "/openapi.json",
		summary: "This document",
		output: "application/json",
		handle: () => document,
	});
}
