import { expect, it } from 'vitest';
import { renderChainAudit } from './render.ts';

it('explains each reason of an audit, and prints an unknown one as text', () => {
  const audit = { auditId: 1, status: 'Failed', dispute: 'None', reasons: ['MANIFEST_INVALID', '\u001b[2J'] };
  const text = renderChainAudit(audit as never).join('\n');
  expect(text).toMatch(/The manifest is not valid, \d+ points off: .*MANIFEST_INVALID.*Fix: Correct/s);
  expect(text).not.toContain('\u001b[2J');
});
