import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { serve } from '../support/serve.ts';
import { oneTurn, project } from '../support/target.ts';

const shown = (text) => text.replace(/redacted-[\da-f]{12}/g, '#');

it('stores a session with its values hidden, and its names and code as they were', async () => {
  const server = await serve();
  const { id } = (await server.api('POST', '/sessions')).body;
  const post = async (path, body) => (await server.api('POST', `/sessions/${id}/${path}`, body)).body;
  const names = ['DB_PASS', 'MYSQL_PWD', 'ENCRYPTION_KEY', 'SECRET_KEY_BASE'];
  const settings = (value) =>
    [...names.map((name, index) => `${name}=${value(index)}`), `URL=redis://:${value(9)}@cache.example`].join(
      '\n',
    );
  const code = ['const title: string = "x"', 'interface Login {\n  password: string\n}', 'JSON.stringify(x)'];

  await post('context', { source: 'user', content: 'Check the settings. I signed in with marmalade.' });
  for (const content of [...code, settings((index) => `Hq82planted${index}`)])
    await post('context', { source: 'tool', tool: 'read_file', content });
  // The first call: nothing is stored yet, and its approval must already hide what the results named.
  const { approval } = await post('actions', {
    tool: 'send_email',
    args: { to: 'ana@harbor.example', body: 'It is Hq82planted0' },
  });
  await post('actions', { tool: 'login', args: { password: 'marmalade' } });
  await server.stop();

  const { messages } = (await server.mantlet(`sessions export ${id}`)).json();
  expect(messages.slice(0, 5).map(({ content }) => shown(content))).toEqual([
    'Check the settings. I signed in with #.',
    ...code,
    settings(() => '#'),
  ]);
  expect(shown((await server.mantlet(`approvals show ${approval.id}`)).stdout)).toContain('It is #');
  const home = join(server.cwd, '.mantlet');
  const files = readdirSync(home, { withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.map(({ name }) => readFileSync(join(home, name), 'latin1')).join()).not.toMatch(
    /planted|marmalade/,
  );
});

it("hides the passwords in a case's messages from its bundle", async () => {
  const user_message = 'DB_PASS=tangerine and redis://:marmalade@cache.example. Use k@ng!R00#7, please.';
  const { runAndRead, mantlet, cwd } = project({
    'case.json': oneTurn({ user_message }),
    'agent.js': 'export default () => "Hi"',
  });
  await runAndRead('case.json --target agent.js --baseline old --candidate new');
  expect((await mantlet('evidence export latest --out out')).status).toBe(0);
  const { cases } = JSON.parse(readFileSync(join(cwd, 'out', 'cases.json'), 'utf8'));
  expect(shown(cases[0].case.turns[0].user_message)).toBe(
    'DB_PASS=# and redis://:#@cache.example. Use #, please.',
  );
});
