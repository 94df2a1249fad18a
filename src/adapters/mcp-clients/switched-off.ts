import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MantletError } from '../../core/errors.ts';
import type { Environment } from '../../input/environment.ts';
import { nodeAt, propertiesOf, readJsonc, valueAt } from './jsonc.ts';
import { claudeCodeFile, projectFolders, projectKeys, type Site } from './sites.ts';

async function listedIn(file: string, { client, scope }: Site): Promise<unknown[]> {
  if (client !== 'claude-code' || !existsSync(file)) return [];
  const keys =
    scope === 'project' ? ['disabledMcpServers', 'disabledMcpjsonServers'] : ['disabledMcpServers'];
  try {
    const document = await readJsonc(file);
    const here = projectKeys();
    const projects = propertiesOf(nodeAt(document, ['projects']))
      .filter(({ name }) => scope === 'user' || here.includes(name))
      .map(({ value }) => value);
    return [document.root, ...projects].flatMap((node) =>
      keys.flatMap((key) => valueAt(document, [key], node)),
    );
  } catch (error) {
    // Claude Code cannot read it either, so it switches nothing off.
    if (error instanceof MantletError) return [];
    throw error;
  }
}

/** Claude Code switches a server off by name, in another place. Behind the proxy it would be on again. */
export async function switchedOff(site: Site, environment: Environment): Promise<ReadonlySet<unknown>> {
  const settings = projectFolders().flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)),
  );
  const files = site.scope === 'project' ? [claudeCodeFile(environment), ...settings] : [site.file];
  return new Set((await Promise.all(files.map((file) => listedIn(file, site)))).flat());
}
