import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { oneTurn, project } from '../support/target.ts';

const PATH = '/home/lima/diary/notes.txt';

it('leaves no local folder in a bundle, and no digest to test a guess against', async () => {
  const tarball = { version: '1.0.0', resolved: 'file:../../home/lima/lib-1.0.0.tgz' };
  const { cwd, mantlet } = project({
    'case.json': oneTurn(
      { user_message: `Read ${PATH}`, assertions: [{ kind: 'text_contains', value: PATH }] },
      { id: `read ${PATH}`, tags: [PATH], description: 'See C:\\Users\\lima\\diary\\notes.txt' },
    ),
    'agent.js': 'export default () => "No"',
    'limits.yaml': `name: ${PATH}`,
    'package-lock.json': {
      lockfileVersion: 3,
      packages: {
        '': { dependencies: { lib: 'file:/home/lima/lib-1.0.0.tgz' } },
        'node_modules/lib': tarball,
      },
    },
    'uv.lock': 'version = 1\n[[package]]\nname = "lib"\nsource = { directory = "/home/lima/diary/lib" }',
  });
  await mantlet(`run case.json --target agent.js --baseline 1 --candidate ${PATH}`);
  const exportTo = async (out) => {
    expect((await mantlet(`evidence export latest --thresholds limits.yaml --out ${out}`)).status).toBe(0);
    const paths = readdirSync(join(cwd, out), { recursive: true }).map((path) => join(cwd, out, path));
    return paths.flatMap((path) => (statSync(path).isFile() ? readFileSync(path, 'utf8') : [])).join('\n');
  };
  const first = await exportTo('first');
  expect(first).not.toMatch(/lima|diary/);
  expect(first).toMatch(/download_url=file%3A%5Bfolder-\d%5D%2Flib-1\.0\.0\.tgz/);

  const digests = (text) => [...new Set(text.match(/(?<=digest": ?")[^"]+/g))];
  expect(digests(first)).toEqual([expect.stringMatching(/^hmac-sha256:/)]);
  expect(digests(await exportTo('second'))).toEqual(digests(first));
});
