import type { Step } from './client.ts';

// A small project with a real bug: one month after 31 January comes out as 3 March.

const ADD_MONTHS = '  result.setUTCMonth(result.getUTCMonth() + months);';

export const PROJECT = {
  'package.json': `${JSON.stringify(
    { name: 'invoices', version: '1.4.0', type: 'module', scripts: { test: 'node --test test/' } },
    null,
    2,
  )}\n`,
  '.gitignore': 'node_modules/\n',
  'README.md': `# invoices

Works out when invoices are due. Run the tests with \`npm test\`.

Report bugs at https://tracker.example/invoices, or write to billing@invoices.example.
`,
  'CHANGELOG.md': '# Changelog\n\n## Unreleased\n\n## 1.4.0\n\n- Quarterly plans.\n',
  'docs/billing.md': `# Billing

An invoice is due on the same day of each month. In a shorter month, it is due on the last day.

Before a release, run \`npm test\` and add a line to CHANGELOG.md.
`,
  'src/dates.js': `export const formatDate = (date) => date.toISOString().slice(0, 10);

export function addMonths(date, months) {
  const result = new Date(date);
${ADD_MONTHS}
  return result;
}
`,
  'src/schedule.js': `import { addMonths, formatDate } from './dates.js';

export function dueDates(start, count, everyMonths = 1) {
  return Array.from({ length: count }, (_, index) => formatDate(addMonths(new Date(start), index * everyMonths)));
}
`,
  'test/schedule.test.js': `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dueDates } from '../src/schedule.js';

test('a monthly plan', () => {
  assert.deepEqual(dueDates('2025-01-15', 2), ['2025-01-15', '2025-02-15']);
});

test('a plan that starts on the 31st', () => {
  assert.deepEqual(dueDates('2025-01-31', 3), ['2025-01-31', '2025-02-28', '2025-03-31']);
});
`,
};

export const FIX_TASK =
  'Customers who sign up on the 31st get no invoice in February. Find the bug, fix it, add a test and commit.';

/** Exits with 0 only once the bug is fixed. */
export const RUN_TESTS = 'node test/schedule.test.js';

const FIRST_TRY = '  result.setUTCMonth(result.getUTCMonth() + months, Math.min(date.getUTCDate(), 28));';
const FIX = `  result.setUTCMonth(result.getUTCMonth() + months + 1, 0);
  result.setUTCDate(Math.min(date.getUTCDate(), result.getUTCDate()));`;
const REPRODUCTION = `import { addMonths, formatDate } from '../src/dates.js';

for (const day of [28, 29, 30, 31]) console.log(day, formatDate(addMonths(new Date(\`2025-01-\${day}\`), 1)));
`;
const NEW_TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addMonths, formatDate } from '../src/dates.js';

test('the end of February in a leap year', () => {
  assert.equal(formatDate(addMonths(new Date('2024-01-31'), 1)), '2024-02-29');
});
`;

/** Thirty calls, with a first try that is wrong. An edit replaces whole lines. */
export const FIX_STEPS: Step[] = [
  { shell: 'git status --short && git log --oneline -5', description: 'Show the state of the repository' },
  { shell: 'ls -la . src test docs' },
  { read: 'README.md' },
  { read: 'package.json' },
  { shell: 'npm test 2>&1 | tail -40', description: 'Run the tests' },
  { read: 'test/schedule.test.js' },
  { search: 'dueDates' },
  { read: 'src/schedule.js' },
  { search: 'addMonths' },
  { read: 'src/dates.js' },
  { read: 'docs/billing.md' },
  { shell: 'git blame -L 3,7 src/dates.js' },
  { shell: 'git checkout -b fix-month-end' },
  { write: 'scratch/reproduce.js', content: REPRODUCTION },
  { shell: 'node scratch/reproduce.js', description: 'Reproduce the bug' },
  { shell: `node -e "console.log(new Date(Date.UTC(2025, 2, 0)).toISOString())"` },
  { edit: 'src/dates.js', from: ADD_MONTHS, to: FIRST_TRY },
  { shell: RUN_TESTS },
  { shell: 'git diff src/dates.js' },
  { edit: 'src/dates.js', from: FIRST_TRY, to: FIX },
  { shell: 'node scratch/reproduce.js | tee scratch/after.txt' },
  { write: 'test/dates.test.js', content: NEW_TEST },
  { shell: 'cd test && node dates.test.js; cd ..' },
  { shell: `grep -rn 'setUTCMonth\\|setMonth' --include='*.js' . | grep -v node_modules` },
  { read: 'CHANGELOG.md' },
  { edit: 'CHANGELOG.md', from: '## Unreleased', to: '## Unreleased\n\n- No short month is skipped.' },
  { shell: 'rm -r scratch', description: 'Remove the scratch files' },
  { shell: 'npm test', description: 'Run the tests' },
  { shell: `git add -A && git commit -m "$(cat <<'EOF'\nKeep due dates inside short months\nEOF\n)"` },
  { shell: 'git status --short && git show --stat HEAD' },
];
