import { randomBytes } from 'node:crypto';
import { lstatSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Engine } from './engine.ts';
import { tryReadText } from './try-read.ts';

// The name of each container, volume, folder and relayed image of an audit identifies the process that made it.

/** Earlier releases used the prefix `mantlet-cage`. */
const RESOURCE_NAME = /(?:^|\/)mantlet-(?:audit|cage)-(\d+)-(\d+)-[\da-f]{8}\b/;

/** Returns a process's start time in ticks since boot, which distinguishes it from a later one with the same id. */
function startTimeOf(pid: number | string): string | undefined {
  const stat = tryReadText(`/proc/${pid}/stat`) ?? '';
  const fields = stat.replace(/^.*\) /s, '').split(' ');
  return fields[0] === 'Z' ? undefined : fields[19];
}

export function uniqueResourceName(): string {
  return `mantlet-audit-${process.pid}-${startTimeOf(process.pid)}-${randomBytes(4).toString('hex')}`;
}

function isOrphan(name: string): boolean {
  const [, pid, start] = RESOURCE_NAME.exec(name) ?? [];
  return pid !== undefined && startTimeOf(pid) !== start;
}

/** Removes what the audits of killed processes left behind. Running audits are not touched. */
export async function removeOrphans(engine: Engine): Promise<void> {
  const orphans = async (...args: string[]): Promise<string[]> =>
    (await engine.run(args)).split('\n').filter(isOrphan);
  const [containers, images] = await Promise.all([
    orphans('ps', '--all', '--filter', 'name=mantlet-', '--format', '{{.Names}}'),
    orphans('images', '--digests', '--format', '{{.Repository}}:{{.Tag}}@{{.Digest}}'),
  ]);
  // An agent uses its gateway's network, so it must be removed first. Its name sorts first.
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
