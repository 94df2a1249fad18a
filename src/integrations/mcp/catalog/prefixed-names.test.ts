import { expect, it } from 'vitest';
import { isNamedWithPrefix, withPrefixedTools } from './prefixed-names.ts';

it('carries rules and confidentiality over to prefixed names, but not trust', () => {
  const rule = { effect: 'send' };
  const policy = { tools: { page: rule }, trustedSources: ['get_staff'], confidentialSources: ['get_pay'] };
  expect(withPrefixedTools(policy, ['a', 'b'])).toEqual({
    tools: { page: rule, a__page: rule, b__page: rule },
    trustedSources: ['get_staff'],
    confidentialSources: ['get_pay', 'a__get_pay', 'b__get_pay'],
  });
});

it.each([[['a']], [['a', 'b']]])('keeps the prefix only where the policy needs it, among %j', (servers) => {
  const tools = { page: { verdict: 'ask' }, drop: { verdict: 'ask' }, a__drop: { verdict: 'deny' } };
  const policy = withPrefixedTools({ tools, confidentialSources: ['get_staff', 'a__get_pay*'] }, servers);
  const names = ['page', 'drop', 'get_staff', 'get_payslip', 'other'];
  expect(names.filter((name) => isNamedWithPrefix(policy, 'a__', name))).toEqual(['drop', 'get_payslip']);
  expect(policy.confidentialSources).toContain('a__get_staff');
});
