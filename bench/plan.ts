/** A plan whose step n creates `made/n.txt`. */
export function planOf(steps: number): string {
	const step = (n: number) =>
		`${n}. [ ] Make part ${n} of it\n   - Files: \`made/${n}.txt\` (new)\n   - Check: \`test -f made/${n}.txt\`\n`;
	return `# Plan: Parts\n\nMake the parts.\n\n## Plan:\n\n${Array.from({ length: steps }, (_, index) => step(index + 1)).join("")}`;
}
