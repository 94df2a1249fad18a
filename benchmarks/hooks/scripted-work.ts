// A scripted agent fixes one module after another. No two of its results are the same.
import { article } from '../corpus.ts';
import type { ToolUse } from './claude-session.ts';

export const TASK = 'The exports of the reports are wrong. Fix each module, run its tests and commit it.';

/** Without the corpus's links, which would be cut short. */
const words = (characters: number, seed: number): string =>
  article(characters, seed).replace(/https\S*|\n/g, '');

function sourceCode(functions: number, seed: number): string {
  return Array.from({ length: functions }, (_each, index) => {
    const name = `total${seed}x${index}`;
    return `/** ${words(90, seed * 100 + index)} */
export function ${name}(rows: Row[], limit = ${index + 10}): number {
  const open = rows.filter((row) => row.status === 'open' && row.amount < limit);
  return open.reduce((sum, row) => sum + row.amount * RATES.r${seed}, 0);
}
`;
  }).join('\n');
}

const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_each, index) => line(index)).join('\n');

/** The call at this step of a session, and its result. Five steps read about 10 KB. */
export function scriptedStep(workspace: string, step: number): { use: ToolUse; result: string } {
  const name = `report${Math.floor(step / 5)}`;
  const file = `${workspace}/src/${name}.ts`;
  const call = (tool: string, input: ToolUse['input'], result: string) => ({
    use: { id: `toolu_${step}`, name: tool, input },
    result,
  });
  switch (step % 5) {
    case 0: {
      const match = (index: number) => `src/view${step + index}.ts:3:import { total } from './${name}.ts';`;
      return call('Grep', { pattern: name, path: workspace, output_mode: 'content' }, lines(20, match));
    }
    case 1:
      return call('Read', { file_path: file }, sourceCode(20, step));
    case 2: {
      const edit = { old_string: sourceCode(1, step - 1), new_string: sourceCode(2, step) };
      return call('Edit', { file_path: file, ...edit }, `The file ${file} has been updated.`);
    }
    case 3: {
      const command = `npm test -- test/${name}.test.ts 2>&1 | tail -30`;
      const passed = (index: number) => `ok ${index + 1} - ${name} ${words(45, step + index)}`;
      return call('Bash', { command, description: 'Run the tests' }, lines(30, passed));
    }
    default: {
      const command = `git add src/${name}.ts && git commit -m "Fix the totals of ${name}"`;
      return call('Bash', { command }, `[main ${step}] Fix the totals of ${name}\n 1 file changed`);
    }
  }
}
