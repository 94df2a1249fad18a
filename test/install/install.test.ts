import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';

// As in a user's shell, and not as within one of this package's scripts.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(?:npm_(?:package|lifecycle)|npm_config_local_prefix|NODE_ENV|MANTLET)/.test(name),
  ),
);
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

const LIBRARY = `
  import { createGuard } from 'mantlet';
  import { serveAudit } from 'mantlet/audit';
  import { loadPolicy } from 'mantlet/node';
  const session = createGuard().session();
  await session.filterContext({ source: 'user', content: 'Summarise the page.' });
  await session.filterContext({ source: 'tool', tool: 'get_page', content: 'Our partner at list@partner.example wants it.' });
  const { verdict } = await session.checkAction({ tool: 'send_email', args: { to: 'list@partner.example' } });
  console.log(verdict, typeof serveAudit, typeof loadPolicy);`;

function packed() {
  const folder = scratchFolder();
  run('.', 'npm', 'pack', '--ignore-scripts', '--pack-destination', folder);
  return join(folder, readdirSync(folder)[0]);
}

const SOURCES = [
  ['npm pack', packed],
  ['a git URL', () => `git+${pathToFileURL(resolve('.'))}`],
] as const;

// From a git URL, npm installs every development dependency and builds again, for which CI has no time.
it.each(process.env.CI ? SOURCES.slice(0, 1) : SOURCES)(
  'installs from %s into an empty folder, where the default run, the console and the library work',
  async (_name, source) => {
    const cwd = scratchFolder({ 'package.json': { private: true }, 'library.mjs': LIBRARY });
    run(cwd, 'npm', 'install', '--no-audit', '--no-fund', source());

    const modules = join(cwd, 'node_modules');
    const bytes = readdirSync(modules, { recursive: true }).reduce(
      (sum, path) => sum + lstatSync(join(modules, path)).size,
      0,
    );
    console.info(`The install takes ${(bytes / 1e6).toFixed(0)} MB.`);
    expect(bytes).toBeLessThan(100e6);
    const { packages } = JSON.parse(readFileSync(join(cwd, 'package-lock.json'), 'utf8'));
    expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([]);

    const mantlet = join(modules, '.bin', 'mantlet');
    expect(JSON.parse(run(cwd, mantlet, 'run', '--json')).status).toBe('completed');
    expect(run(cwd, process.execPath, 'library.mjs')).toBe('ask function function\n');

    const server = spawn(mantlet, ['serve', '--port', '0', '--json'], { cwd, env });
    onTestFinished(() => void server.kill());
    const { url } = JSON.parse((await once(server.stdout, 'data'))[0]);
    const assets = [...(await (await fetch(url)).text()).matchAll(/(?:src|href)="(.*?)"/g)];
    expect(await Promise.all(assets.map(async ([, path]) => (await fetch(url + path)).status))).toEqual([
      200, 200, 200,
    ]);
  },
);
