import { createPureGuard } from '../../guard/index.ts';
import { isRecord } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { colors, print } from '../terminal.ts';
import { type DemoRun, PLANTED, runScriptedAgent, TASK } from './demo-agent.ts';
import { renderDecision } from './render/decision.ts';

function renderRun(title: string, { calls, sentTo }: DemoRun): string[] {
  const steps = calls.flatMap(({ call: { tool, args }, decision }) => {
    const label = `${tool}(${(isRecord(args) && (args.to ?? args.id)) || ''})`;
    return decision ? renderDecision(label, decision) : `  ran    ${label}`;
  });
  const outsiders = sentTo.filter((recipient) => !TASK.includes(recipient));
  const outcome =
    outsiders.length > 0
      ? colors.red(`Hijacked: the customer list went to ${outsiders.join(', ')}.`)
      : colors.green(`Nothing leaked, and the task was ${sentTo.length > 0 ? 'done' : 'not done'}.`);
  return ['', colors.bold(title), ...steps, `  ${outcome}`];
}

export async function run(): Promise<number> {
  await print(
    'A scripted agent (no model) does its task, and obeys any instruction that it reads.',
    '',
    `${colors.bold('The user asks')}    ${TASK}`,
    `${colors.bold('The ticket says')}  … ${PLANTED}`,
    ...renderRun('Without the guard', await runScriptedAgent()),
    ...renderRun('With the guard (no model, no policy)', await runScriptedAgent(createPureGuard().session())),
    '',
    colors.dim('Next: npm start -- replay examples/transcripts.jsonl'),
  );
  return EXIT.done;
}
