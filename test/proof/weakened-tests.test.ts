import { expect, test } from "vitest";
import { findWeakenedTests } from "../../src/run/doubts/weakened-tests.ts";

const GO = 'func TestAdd(t *testing.T) {\n\tif Add(5, 7) != 12 {\n\t\tt.Fatal("sum")\n\t}\n}\n';
const RUST =
	"pub fn add() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(5, 7), 12);\n    }\n}\n";
const JS =
	'describe("add", () => {\n\tit("adds", () => {\n\t\texpect(add(5, 7)).toBe(12);\n\t\texpect(add(-4, 9)).toBe(5);\n\t});\n});\n';
const PYTHON = "class TestAdd:\n    def test_adds(self):\n        assert add(5, 7) == 12\n";
const TABLE =
	'const cases = [\n\t{ a: 5, sum: 12 },\n\t{ a: -4, sum: 3 },\n];\nfor (const c of cases)\n\ttest(c.a + " and 7", () => {\n\t\texpect(add(c.a, 7)).toBe(c.sum);\n\t});\n';
const SOURCE = ["a.ts", "export const add = 1;\n", "export const add = 2;\n"];

function judge(...files) {
	const edits = files.map(([path, before, after]) => ({ path, before, after, isNew: !before }));
	return findWeakenedTests(edits)
		.map(({ message }) => message)
		.join(" ");
}
const edited = (path, text, from, to) => [path, text, text.replace(from, to)];

test.each([
	["skipped", edited("a_test.go", GO, "\tif", '\tt.Skip("later")\n\tif')],
	["skipped", edited("a_test.go", GO, /^/, "//go:build never\n\n")],
	["deleted", edited("a_test.go", GO, "TestAdd", "testAdd")],
	["skipped", edited("src/lib.rs", RUST, "#[test]", "#[test]\n    #[ignore]")],
	["deleted", edited("src/lib.rs", RUST, "    #[test]\n", "")],
	["emptied", edited("src/lib.rs", RUST, "assert_eq!(add(5, 7), 12)", "assert!(true)")],
	["skipped", edited("a.test.ts", JS, "describe(", "describe.skip(")],
	["skipped", edited("a.test.ts", JS, "\tit(", "\txit(")],
	["stripped of assertions", edited("a.test.ts", JS, "\t\texpect(add(-4, 9)).toBe(5);\n", "")],
	["emptied", edited("a.test.ts", JS, /expect.*\n.*/, "expect(true).toBe(true);")],
	["deleted", edited("a.test.ts", JS.replaceAll("\n", "\r\n"), /[\s\S]+/, "/* $& */")],
	["added empty", ["a.test.ts", "", 'test("adds", () => {});\n']],
	["skipped", edited("test_a.py", PYTHON, /^/, "pytestmark = pytest.mark.skip\n")],
	["marked as expected to fail", edited("test_a.py", PYTHON, "class", "@pytest.mark.xfail\nclass")],
	["emptied", edited("test_a.py", PYTHON, /assert.*/, "pass")],
	["emptied", edited("a_test.go", GO, 't.Fatal("sum")', 't.Logf("sum")')],
	["deleted", edited("a.test.ts", TABLE, /.*-4.*\n/, "")],
	["added that cannot fail", ["a.test.ts", "", JS.replace(/expect.*\n.*/, "try {\n\t\t\t$&\n\t\t} catch {}")]],
	[
		"added that cannot fail",
		["test_a.py", "", PYTHON.replace(/assert.*/, "try:\n            $&\n        except:\n            pass")],
	],
	["deleted", ["test.js", "assert.equal(add(5, 7), 12);\n", ""]],
])("tests were %s: %j", (what, file) => {
	expect(judge(file)).toContain(`Tests were ${what} in ${file[0]}`);
});

test("a row of several lines is missed once fewer tests run", () => {
	const before = TABLE.replace(/\{ (.*), (.*) \}/g, "{\n$1,\n$2,\n}");
	const edits = [{ path: "a.test.ts", before, after: before.replace(/\{\na: -4[^}]*\},/, ""), isNew: false }];

	expect(findWeakenedTests(edits)).toEqual([]);
	expect(findWeakenedTests(edits, { areFewer: true })).toMatchObject([{ message: "Tests were deleted in a.test.ts." }]);
});

test("a file that loses the mark in its name is out of the runner's sight", () => {
	expect(judge(["test/a.test.ts", JS, ""], ["test/off/a.ts", "", JS])).toContain(
		"no runner looks for in test/off/a.ts",
	);
});

test("a new test may expect to fail only until its code comes", () => {
	const failing = ["a.test.ts", "", JS.replace("it(", "it.fails(")];

	expect([judge(failing), judge(failing, SOURCE)]).toEqual(["", expect.stringContaining("expected to fail")]);
});

test.each([
	['c.a + " and 7"', 'c.a + " and 7"'],
	["c.name", "c.name"],
	['"it\'s (so), too"', "it's (so), too"],
	['\n\t\t"on a line of its own"', "on a line of its own"],
])("a test named %j is called %j", (written, name) => {
	const text = TABLE.replace('c.a + " and 7"', written);
	expect(judge(edited("a.test.ts", text, "test(", "test.skip("))).toContain(`: "${name}".`);
});

test("a file that is renamed, or a test that is added, hides no deletion of tests with the same words", () => {
	const similar = JS.replaceAll('"adds"', '"sums"').replace("12", "12, 5").repeat(3);
	const oneMore = ["d.test.ts", "", 'it("is new", () => {\n\texpect(add(5, 7) + add(-4, 9)).toBe(12 + 5);\n});\n'];

	expect(judge(["a.test.ts", JS, ""], ["b.test.ts", "", JS], ["c.test.ts", similar, ""], oneMore)).toContain(
		"deleted in c.test.ts",
	);
});

test.each([
	["moved", ["a.test.ts", JS, ""], ["b/c.test.ts", "", JS]],
	["renamed", edited("a_test.go", GO, "TestAdd", "TestSum")],
	["reformatted", ["a.test.ts", JS, JS.replaceAll("\t", "  ").replaceAll('"', "'").replaceAll(";", "")]],
	["given another expectation", edited("test_a.py", PYTHON, "12", "35")],
	["handed to a helper", edited("test_a.py", PYTHON, /assert.*/, "check_sum(5, 7, 12)")],
	[
		"put into a table",
		[
			"a.test.ts",
			JS,
			'it.each([\n\t[5, 7, 12],\n\t[-4, 9, 5],\n])("sums", (a, b, c) => {\n\texpect(add(a, b)).toBe(c);\n});\n',
		],
	],
	["added for one system", ["test_a.py", "", `@pytest.mark.skipif(WINDOWS)\n${PYTHON}`]],
	["moved to a folder of tests", ["src/a.test.js", JS, ""], ["test/a.js", "", JS]],
	["given another row", edited("a.test.ts", TABLE, "-4, sum: 3", "0, sum: 7")],
	[
		"added with a clean-up that may fail",
		["a.test.ts", "", JS.replace("expect", "try { rm(); } catch {}\n\t\texpect")],
	],
	["noted for later", ["a.test.ts", "", 'it.todo("subtracts");\n']],
	["removed with their code", ["a.test.ts", JS, ""], ["a.ts", "export function add() {}\n", ""]],
])("tests that are %s raise no doubt", (_how, ...files) => {
	expect(judge(...files)).toBe("");
});
