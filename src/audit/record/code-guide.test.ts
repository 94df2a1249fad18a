import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CODE_GUIDE } from './code-guide.ts';

const PAGE = '../../../docs/reference/agent-authors.md';
const HEADING = '## Reason codes\n';

const INTRODUCTION = `<!-- The rest of this page is generated from src/audit/record/code-guide.ts by \`npm run generate\`. -->

Each code takes its points off [the score](audit.md#the-verdict) once, however often it is found.`;

const SECTIONS = [
  ['These slash the bond', 'Slashed'],
  ['These fail the audit', 'Failed'],
  ['These are warnings', undefined],
];

function tableOf([heading, status]) {
  const rows = [...CODE_GUIDE]
    .filter(([, entry]) => entry.status === status)
    .map(
      ([code, { title, points, cause, fix }]) =>
        `| ${title}<br>\`${code}\` | ${points} | ${cause} | ${fix} |`,
    );
  return [`### ${heading}\n`, '| Finding | Points | Cause | Fix |', '|---|---|---|---|', ...rows].join('\n');
}

it("has a page for agents' authors that matches the guide", async () => {
  const [written] = readFileSync(new URL(PAGE, import.meta.url), 'utf8').split(HEADING);
  const generated = [INTRODUCTION, ...SECTIONS.map(tableOf)].join('\n\n');
  await expect(`${written}${HEADING}\n${generated}\n`).toMatchFileSnapshot(PAGE);
});
