import { expect, it } from 'vitest';
import { createRedactor } from '../../util/secrets/index.ts';
import { redactEvent, redactForReview } from './redact-event.ts';

const PASSWORD = 'plum-orchard-51';
const reason = `"${PASSWORD}" would leave.`;
const redact = (decision) =>
  redactEvent(
    createRedactor(() => '0123456789ab'),
    { event: 'tool_call', args: { password: PASSWORD }, ruling: { reason, evidence: [], ...decision } },
  ).ruling;

it('hides a secret in every objection as in the reason', () => {
  const decision = redact({ objections: ['a', 'b'].map((rule) => ({ rule, reason })) });
  expect(decision.reason).not.toContain(PASSWORD);
  expect(decision.objections).toEqual(['a', 'b'].map((rule) => ({ rule, reason: decision.reason })));
});

it("shows in an approval's reason a target that is called a password, and no password that the arguments hide", () => {
  const redactor = createRedactor(() => '0123456789ab');
  redactor.text('DB_PASS=files@far.example');
  const { args, decision } = redactForReview(redactor, {
    args: { to: 'files@far.example', password: 'plum.orchard 51' },
    decision: {
      reason: '"plum.orchard 51" to "files@far.example"',
      evidence: [{ value: 'plum.orchard 51' }],
    },
  });
  expect(args.to).toBe('files@far.example');
  expect(decision.reason).toBe(`"${args.password}" to "files@far.example"`);
  expect(JSON.stringify(decision)).not.toContain('orchard');
});

it('hides a secret in the reason why content was not inspected', () => {
  const event = { event: 'unguarded', what: `https://ana:${PASSWORD}@far.example failed` };
  expect(
    redactEvent(
      createRedactor(() => '0123456789ab'),
      event,
    ).what,
  ).toBe('https://ana:redacted-00123456789a@far.example failed');
});

it('takes a decision that was stored with no objections', () => {
  expect(redact({})).not.toHaveProperty('objections');
});
