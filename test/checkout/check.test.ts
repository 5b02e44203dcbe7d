import { chmodSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { createProject, scratchFolder, writeFiles } from "../../harness/project.ts";
import { runCheck } from "../../src/checkout/check.ts";
import { shellOutsidePi } from "../../src/checkout/shell.ts";

function run(command, shell = { program: "bash" }) {
	const cwd = scratchFolder();
	writeFiles(cwd, { "todo.txt": "TODO\n", "clean.txt": "fine\n" });
	return runCheck(command, { cwd, shell, timeoutSeconds: 20 });
}

const LOUD = `node -e 'for (let n = 0; n < 50000; n++) process.stdout.write(n + "\\n"); process.exitCode = CODE'`;

describe("a check fails if any line or any part of a pipe does", () => {
	test.each([
		"false | tail -20",
		"false 2>&1 | tee /dev/null | cat",
		"true | false | true",
		"false |& cat",
		"false > out; true",
		"(false) > out 2>/dev/null",
		"false | cat && echo fine",
		"false | cat || exit 1",
		`${LOUD.replace("CODE", "1")} | head -1`,
		"{ echo passing; sleep 0.2; echo failing; false; } | grep -q passing",
		"false && true\ntrue",
		"true && false && true\ntrue",
		"! grep -q TODO todo.txt\ntrue",
		"false; true",
		'false; echo "exit: $?"',
		"set +e\nfalse\ntrue",
		"(false; true)",
		"{ false; true; } >/dev/null",
		"for name in todo.txt clean.txt; do grep -q fine $name; done",
		"if true; then false; true; fi",
		"case a in a) false; true;; esac",
		"both() { false; true; }; both",
		"out=$(false | cat)\ntrue",
		"cat <<EOF | grep -q b\na\nEOF\ntrue",
		"false && exit 0",
		"grep -q TODO todo.txt && exit 1\ntrue",
		"! no-such-program x",
		"! no-such-program | grep x",
		'test -z "$(no-such-program -l .)"',
		"if no-such-program; then exit 1; fi",
		"! { echo FAIL; false; } | grep -q FAIL",
		"if { echo FAIL; false; } | grep -q FAIL; then exit 1; fi",
		"if false | cat; then true; else exit 1; fi",
		"false; code=$?; true; exit $code",
		"false\ntrue || exit $?",
		"if then",
	])("%j fails", async (command) => {
		const { passed, outcome } = await run(command);
		expect([passed, outcome]).toEqual([false, expect.stringMatching(/^exit/)]);
	});

	test.each([
		"yes | head -1",
		"yes | cat | head -1",
		"seq 1000000 | grep -q 5",
		`${LOUD.replace("CODE", "0")} | head -1`,
		`python3 -c 'while True: print("y" * 999)' 2>/dev/null | head -1`,
		"while true; do echo y; sleep 0.05; done | head -1",
		"false || true\ntrue",
		"(false || true) | cat",
		"{ false; true; } || exit 1",
		"! grep -q TODO clean.txt\ntrue",
		"! grep TODO clean.txt | grep -v allowed",
		"grep -q TODO clean.txt && exit 1\ntrue",
		"grep -q TODO clean.txt && { echo found; exit 1; }",
		'test "$(grep TODO clean.txt | wc -l)" -eq 0',
		'n=$(grep TODO clean.txt | wc -l || true); test "$n" -eq 0',
		"false; test $? -eq 1",
		"false > out; test $? -eq 1",
		"! false > out",
		"sh <<EOF > out 2>/dev/null\necho a\nEOF\ngrep -q a out",
		">/dev/null node -e 'console.log(1)'",
		'test "$(node -p 1 2>/dev/null | cat)" = 1; a=$(node -p 2 | cat); test $a = 2',
		"sleep 30 > log 2>&1 & true",
		"sleep 30 >/dev/null 2>&1 & true",
		"no-such-program 2>/dev/null || true",
		"if false; then exit 1; elif false; then exit 1; fi",
		"cat <<EOF | grep -q a # a comment\na\nEOF\ntest `echo a | tr a b` = b",
		"cd /; export A=1\ntest $PWD$A = /1",
		"sleep 30 & time echo a | cat",
		"test $(< clean.txt) = fine && diff <(echo a | cat) <(echo a)",
		"echo é😀 | grep -q 😀; true",
	])("%j passes", async (command) => {
		expect(await run(command)).toMatchObject({ outcome: "passed" });
	});
});

test("a check runs in Pi's shell, after its prefix, and finds the programs that Pi has downloaded", async () => {
	const project = createProject();
	const shell = path.join(project.home, "my shell");
	writeFiles(project.home, { "my shell": '#!/bin/sh\nexport SHELL_IS=mine; exec bash "$@"\n' });
	writeFiles(project.agent, {
		"bin/downloaded": "#!/bin/sh\necho found\n",
		"settings.json": `\ufeff${JSON.stringify({ shellPath: shell, shellCommandPrefix: "PREFIX=ran; false" })}`,
	});
	for (const file of [shell, path.join(project.agent, "bin/downloaded")]) chmodSync(file, 0o755);
	await project.workspace();

	expect((await run("echo $SHELL_IS $PREFIX $(downloaded)", shellOutsidePi())).output).toBe("mine ran found");
});
