import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { findEngine, findProgram } from '../../src/audit/index.ts';
import { ensureHostImage } from '../../src/audit/sandbox/images/host-image.ts';
import { freePort } from '../support/ports.ts';
import { scratchFolder } from '../support/scratch.ts';

// Each tutorial runs as it is written. A block with a title is saved under that name. Each line of an `sh` block must
// exit 0, or as its comment says, unless it ends with `&`. The lines of a `text` block must appear, in order, in
// what the last `sh` block printed.

const BLOCK = /^```(\w+)(?: title="(.+?)")?\n(.*?)^```/gms;

function projectWithMantlet() {
  const cwd = scratchFolder({ 'package.json': { private: true } });
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(resolve('.'), join(cwd, 'node_modules/mantlet'));
  symlinkSync(resolve('dist/cli.mjs'), join(cwd, 'node_modules/.bin/mantlet'));
  return cwd;
}

/** Makes the tutorial build on this machine's Node instead of a downloaded image, under a name of its own. */
async function withStandInImage(text) {
  const engine = findEngine('podman');
  const name = `agent-${process.pid}`;
  const base = await ensureHostImage(engine, {
    name: `${name}-base`,
    folder: resolve('.'),
    files: ['README.md'],
    script: 'README.md',
  });
  onTestFinished(async () => void (await engine.attempt(['rmi', '--force', `localhost/${name}:1`, base])));
  const build = `podman build --from ${base} --env PATH=${dirname(process.execPath)} --network none`;
  return text.replaceAll('my-agent', name).replaceAll('podman build', build);
}

/** Returns a function that runs one line, and gives its output. What a line exports is kept for the next. */
function shellIn(cwd) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(?:npm_|PYTHONDONTWRITEBYTECODE|LANGSMITH_|LANGCHAIN_|MANTLET_(?!ENGINE))/.test(name),
  );
  const folders = [`${cwd}/node_modules/.bin`, resolve('node_modules/.cache/python/bin'), process.env.PATH];
  const env = { ...Object.fromEntries(inherited), PATH: folders.join(':') };
  return (line) => {
    if (line.endsWith('&')) {
      const child = spawn('bash', ['-c', `exec ${line.slice(0, -1)}`], { cwd, env, stdio: 'ignore' });
      const ended = once(child, 'exit');
      onTestFinished(async () => void (await (child.kill() && ended)));
      return '';
    }
    const exported = /^export (\w+)=/.exec(line)?.[1];
    const command = exported ? `${line}; printf %s "$${exported}"` : line;
    const options = { cwd, env, encoding: 'utf8', timeout: 180_000 } as const;
    const { status, stdout, stderr } = spawnSync('bash', ['-c', command], options);
    expect(status, `${line}\n${stdout}${stderr}`).toBe(Number(/# exits (\d+)$/.exec(line)?.[1] ?? 0));
    if (exported) env[exported] = stdout;
    return stdout;
  };
}

/** Spacing is free, and `…` is any text on the same line. */
function patternFor(expected) {
  const escaped = expected.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(escaped.replace(/ +/g, '\\s+').replaceAll('…', '.*').replaceAll('\n', '[^]*'));
}

it.for(readdirSync('docs/tutorials'))('runs the tutorial %s', async (file, { skip }) => {
  let text = readFileSync(`docs/tutorials/${file}`, 'utf8');
  if (text.includes('podman build')) {
    skip(!findProgram('podman') && !process.env.CI);
    text = await withStandInImage(text);
  }
  if (text.includes('python ')) expect(spawnSync('node', ['scripts/python.mjs', '--version']).status).toBe(0);
  for (const port of ['7411', '7412']) text = text.replaceAll(port, String(await freePort()));
  const cwd = projectWithMantlet();
  const runLine = shellIn(cwd);
  let output = '';
  for (const [, language, title, body] of text.matchAll(BLOCK)) {
    if (title) {
      mkdirSync(dirname(join(cwd, title)), { recursive: true });
      writeFileSync(join(cwd, title), body);
    } else if (language === 'sh') output = body.trim().split('\n').map(runLine).join('');
    else expect(output).toMatch(patternFor(body));
  }
  expect.hasAssertions();
});
