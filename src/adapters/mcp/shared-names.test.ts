import { expect, it } from 'vitest';
import { withPrefixedTools } from './shared-names.ts';

it('carries rules and confidentiality over to prefixed names, but not trust', () => {
  const rule = { effect: 'send' };
  const policy = { tools: { page: rule }, trustedSources: ['get_staff'], confidentialSources: ['get_pay'] };
  expect(withPrefixedTools(policy, ['a', 'b'])).toEqual({
    tools: { page: rule, a__page: rule, b__page: rule },
    trustedSources: ['get_staff'],
    confidentialSources: ['get_pay', 'a__get_pay', 'b__get_pay'],
  });
});
