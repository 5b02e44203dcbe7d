import { expect, test } from "vitest";
import { findWeakenedTests } from "../../src/run/doubts/weakened-tests.ts";

const GO = 'func TestAdd(t *testing.T) {\n\tif Add(5, 7) != 12 {\n\t\tt.Fatal("sum")\n\t}\n}\n';
const RUST =
	"pub fn add() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(5, 7), 12);\n    }\n}\n";
const JS =
	'describe("add", () => {\n\tit("adds", () => {\n\t\texpect(add(5, 7)).toBe(12);\n\t\texpect(add(-4, 9)).toBe(5);\n\t});\n});\n';
const PYTHON = "class TestAdd:\n    def test_adds(self):\n        assert add(5, 7) == 12\n";

function judge(...files) {
	const edits = files.map(([path, before, after]) => ({ path, before, after, isNew: !before }));
	return findWeakenedTests(edits, false)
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
	["deleted", ["test.js", "assert.equal(add(5, 7), 12);\n", ""]],
])("tests were %s: %j", (what, file) => {
	expect(judge(file)).toContain(`Tests were ${what} in ${file[0]}`);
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
	["noted for later", ["a.test.ts", "", 'it.todo("subtracts");\n']],
	["removed with their code", ["a.test.ts", JS, ""], ["a.ts", "export function add() {}\n", ""]],
])("tests that are %s raise no doubt", (_how, ...files) => {
	expect(judge(...files)).toBe("");
});
