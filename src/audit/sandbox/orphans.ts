import { randomBytes } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Engine } from './engine.ts';

// Every container, volume, folder and relayed image of an audit is named for the process that made it.

const OWNED = /(?:^|\/)mantlet-cage-(\d+)-(\d+)-[\da-f]{8}\b/;

/** When a process began, in ticks since boot. With its id, it tells the process from a later one. */
function startOf(pid: number | string): string | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

export function ownName(): string {
  return `mantlet-cage-${process.pid}-${startOf(process.pid)}-${randomBytes(4).toString('hex')}`;
}

function isOrphan(name: string): boolean {
  const [, pid, start] = OWNED.exec(name) ?? [];
  return pid !== undefined && startOf(pid) !== start;
}

/** Removes what an auditor left when it was killed. One that still runs is left alone. */
export async function removeLeftovers(engine: Engine): Promise<void> {
  const orphans = async (...args: string[]): Promise<string[]> =>
    (await engine.run(args)).split('\n').filter(isOrphan);
  const [containers, images] = await Promise.all([
    orphans('ps', '--all', '--filter', 'name=mantlet-cage-', '--format', '{{.Names}}'),
    orphans('images', '--digests', '--format', '{{.Repository}}:{{.Tag}}@{{.Digest}}'),
  ]);
  // An agent lives in its gateway's network, and so goes first.
  for (const container of containers.sort()) await engine.remove(container);
  if (engine.name === 'docker') await engine.removeVolumes(await orphans('volume', 'ls', '--quiet'));
  for (const image of images)
    await engine.attempt(['rmi', image.replace(/:<none>(?=@)|(?<!:<none>)@.*/, '')]);
  for (const name of readdirSync(tmpdir()).filter(isOrphan)) {
    const folder = join(tmpdir(), name);
    if (lstatSync(folder, { throwIfNoEntry: false })?.uid === process.getuid?.())
      rmSync(folder, { recursive: true, force: true });
  }
}
