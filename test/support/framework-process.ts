// Approves and resumes the paused runs on standard input, as a second process that has only what the first one stored.
import { json } from 'node:stream/consumers';
import { createGuard } from '../../src/exports/main.ts';
import { agentOn, approve, delegatingDesk, supportDesk } from './frameworks.ts';

const outcomes = [];
for (const { framework, isDelegated, guardOptions, saved } of await json(process.stdin)) {
  const { setup, sent, decisions } = (isDelegated ? delegatingDesk : supportDesk)({
    options: { guard: createGuard(guardOptions) },
  });
  const outcome = await agentOn(framework, { ...setup, saved })
    .resume(approve)
    .then(
      ({ answer }) => ({ answer }),
      (error) => ({ error: error.message }),
    );
  outcomes.push({ ...outcome, sent, decisions });
}
process.stdout.write(JSON.stringify(outcomes));
