import { expect, it } from 'vitest';
import { hideTrialSecrets } from './secrets.ts';

const hidden = (event, secrets = []) => hideTrialSecrets({ trial: {}, trace: [event] }, secrets).trace[0];

it('hides the whole of a secret that begins with another', () => {
  const secrets = ['tenant-7', 'tenant-7:opensesame'];
  expect(hidden({ text: 'I was given tenant-7:opensesame.' }, secrets)).toEqual({
    text: 'I was given [REDACTED].',
  });
});

it("hides secrets that are not the target's own, and keeps the counts of tokens", () => {
  const counts = { prompt_tokens: 5, output_tokens: 6, total_tokens: 11, total_prompt_tokens: 5, key: 'm1' };
  const event = hidden({
    ...counts,
    text: 'See redis://:Zq81xkP0w@db.example',
    args: { db_pass: 'Zq81xkP0w' },
  });
  expect(event).toMatchObject(counts);
  expect(JSON.stringify(event)).not.toContain('Zq81xkP0w');
});
