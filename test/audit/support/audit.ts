import { expect } from 'vitest';
import { startMantlet } from '../../support/mantlet.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { containers, ENGINE_ENV, leftoversOf, manifestOf } from './containers.ts';
import { mockUpstreams } from './servers.ts';

/** Starts `mantlet audit` on one of the test agents. Without an `image`, it uses the local copy and pulls nothing. */
export async function startAudit(agent, { image, flags = [], env = {} } = {}) {
  const cwd = scratchFolder({ 'manifest.json': manifestOf({ image: image ?? containers.localImage }) });
  const upstreams = await mockUpstreams(containers.folder);
  const args = ['audit', 'manifest.json', '--json', '--env', `AGENT=${agent}`, ...upstreams.flags, ...flags];
  if (!image) args.push('--no-pull');
  return {
    ...startMantlet(args, { cwd, env: { ...ENGINE_ENV, ...env } }),
    cwd,
    requests: upstreams.requests,
  };
}

export async function audit(agent, options?) {
  const { child, ended, ...rest } = await startAudit(agent, options);
  const { status, stderr, json } = await ended;
  expect([0, 1], stderr).toContain(status);
  expect(leftoversOf(child.pid)).toEqual([]);
  const report = json();
  return { ...rest, exit: status, report, saw: () => JSON.parse(report.reply.answer.split('\n')[0]) };
}

export const refused = ({ network }) =>
  network
    .filter(({ outcome }) => outcome === 'undeclared')
    .map(({ kind, host, port }) => [kind, host, port].join(' ').trim());
