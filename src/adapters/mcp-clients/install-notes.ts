import { basename } from 'node:path';
import { MantletError } from '../../core/errors.ts';
import type { Environment } from '../../input/environment.ts';
import { CONFIG_FILE, configNames } from '../node/find-config.ts';
import { flagOf, type ProxyCommand } from './proxy-command.ts';
import { isInNpxCache } from './proxy-entry.ts';
import { type Site, serversFileOf, sitesOf, wordsFor } from './sites.ts';
import { surveyOf } from './survey.ts';

async function noteOnOther(site: Site): Promise<string[]> {
  try {
    const survey = await surveyOf(site);
    const bare = (survey?.servers ?? []).filter(({ proxy, entry }) => !proxy && !entry.disabled);
    const names = bare.map(({ name }) => name).join(', ');
    const command = `mantlet mcp install ${wordsFor(site)}`;
    return [
      ...(names ? [`Still not guarded, in the ${site.scope} scope: ${names}. Run: ${command}`] : []),
      ...(survey?.installed
        ? [`The ${site.scope} scope has its own proxy, and the two share no provenance.`]
        : []),
    ];
  } catch (error) {
    if (!(error instanceof MantletError)) throw error;
    return [`Could not look at the ${site.scope} scope: ${error.shortMessage}`];
  }
}

interface Installed {
  site: Site;
  proxy: ProxyCommand;
  entry: string;
  moved: string[];
  environment: Environment;
}

/** What the user has to know or do after an install. */
export async function installNotes({ site, proxy, entry, moved, environment }: Installed): Promise<string[]> {
  const isOther = ({ file, parent }: Site): boolean => file !== site.file || parent[1] !== site.parent[1];
  const others = site.isNamed ? [] : sitesOf(site.client, environment).filter(isOther);
  const [first] = moved;
  const example = site.client === 'claude-code' ? ` (mcp__${first}__… becomes mcp__${entry}__…)` : '';
  const policies = configNames();
  const policy = policies.includes(CONFIG_FILE) ? CONFIG_FILE : policies[0];
  const notes = [
    ...(await Promise.all(others.map(noteOnOther))).flat(),
    isInNpxCache(proxy) &&
      "Mantlet is running from npx's temporary cache, and the entry stops working when that is cleared. " +
        'Install its packed file or git URL with npm install --global, and run this again.',
    flagOf(proxy, '--config') === undefined &&
      policy !== undefined &&
      `The proxy was installed without a policy. To tie it to the one here, add --config ${policy}.`,
    first !== undefined &&
      site.scope === 'project' &&
      `The entry holds this machine's paths, and ${basename(serversFileOf(site))} and the .bak file may hold ` +
        'secrets: keep all three out of version control.',
    first !== undefined &&
      `The tools now come from "${entry}", so their prefix changes${example}. Update the client's own ` +
        'permission rules: those that name the old prefix, including denials, no longer match.',
  ];
  return notes.filter((note) => note !== false);
}
