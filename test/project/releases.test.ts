import { expect, it } from "vitest";
import { listCommands } from "../../src/guard/shell/commands.ts";
import { isRelease } from "../../src/project/releases.ts";

const releases = (line: string) => listCommands(line).some(isRelease);

it.each([
	"git add -A && git -C . commit",
	"git -c user.name=x --no-pager commit -m --help",
	"(cd a; env A=1 /usr/bin/git push)",
	'bash -c "git commit -am x"',
	"echo $(git push)",
	"pnpm -r publish",
	"pnpm --filter web publish",
	"pnpm -w publish",
	"yarn workspace web npm publish",
	"npm run publish",
	"npx lerna@8 publish",
	"pnpm exec changeset publish",
	"cargo +nightly publish",
	"python3 -m twine upload dist/*",
	"./gradlew clean publish",
	"gh pr create --fill",
])("%s is a release", (line) => expect(releases(line)).toBe(true));

it.each([
	'echo "git commit"',
	"cat <<EOF\ngit push\nEOF",
	"git --no-pager log --grep commit",
	"git stash push",
	"git commit-graph verify",
	"git push --dry-run",
	"npm view publish",
	"npm test -- publish",
	"grep -r 'npm publish' .",
	"gh pr view",
])("%s is not", (line) => expect(releases(line)).toBe(false));
