import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { exceptionsYaml } from '../../web/lib/exception.ts';
import { loadPolicy } from '../config/index.ts';
import { createGuard } from './main.ts';

it.each([
  ['follows a symbolic link by default', undefined, 'deny'],
  ['follows none with a realPath that says so', (path) => path, 'allow'],
])('%s', async (_what, realPath, expected) => {
  const workspace = scratchFolder({ 'payroll.csv': 'name,pay' });
  symlinkSync('payroll.csv', join(workspace, 'notes.txt'));
  const session = createGuard({ policy: { paths: { deny: ['payroll.csv'] } }, realPath }).session({
    workspace,
  });
  const { verdict } = await session.checkAction({ tool: 'read_file', args: { path: 'notes.txt' } });
  expect(verdict).toBe(expected);
});

it.each(['{"amount":1e400}', { amount: Number.POSITIVE_INFINITY }, { amount: Number.NaN }])(
  'applies a limit to %o',
  async (args) => {
    const session = createGuard({ policy: { tools: { pay: { args: { amount: { max: 20 } } } } } }).session();
    expect((await session.checkAction({ tool: 'pay', args })).rule).toBe('constrain.argument-limit');
  },
);

describe('an exception in a policy file', () => {
  const ASK = 'guard:\n  tools: { post: { verdict: ask } }\n';

  async function check(yaml, args) {
    const policy = await loadPolicy(join(scratchFolder({ 'mantlet.yaml': yaml }), 'mantlet.yaml'));
    return createGuard({ policy }).session().checkAction({ tool: 'post', args });
  }

  it.each([
    ['a null under the name of a section', { paths: null }, {}],
    ['a text in curly quotes', { text: '“Hello”' }, { text: 'Hello' }],
    ['a long integer as JSON text', '{"id":1234567890123456781}', '{"id":1234567890123456782}'],
    ['a long integer as a number', { id: 2 ** 60 }, { id: 2 ** 61 }],
  ])('that was drafted for %s allows that call and no other', async (_what, seen, other) => {
    const yaml = exceptionsYaml((await check(ASK, seen)).exceptions).replace('guard:\n', ASK);
    expect([(await check(yaml, seen)).rule, (await check(yaml, other)).verdict]).toEqual(['excepted', 'ask']);
  });

  it('keeps every digit of a long integer that has no quotes', async () => {
    const { rule } = await check(ASK, {});
    const yaml = `${ASK}  exceptions: [{ rule: ${rule}, args: { id: 1234567890123456781 } }]`;
    expect((await check(yaml, '{"id":1234567890123456781}')).rule).toBe('excepted');
    expect((await check(yaml, '{"id":1234567890123456800}')).verdict).toBe('ask');
  });
});
