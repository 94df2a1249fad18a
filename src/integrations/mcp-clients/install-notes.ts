import { CONFIG_FILE, configNames } from '../../config/index.ts';
import { flagOf, type ProxyCommand } from './proxy-command.ts';
import { isInNpxCache } from './proxy-entry.ts';
import { isSwitchedOff } from './server-entry.ts';
import { type Site, wordsFor } from './locations.ts';
import type { OtherScope } from './client-config.ts';

function notesOnOther({ site, survey, error }: OtherScope, own: ProxyCommand): string[] {
  if (error) return [`Could not look at the ${site.scope} scope: ${error.shortMessage}`];
  const bare = (survey?.servers ?? []).filter(({ proxy, entry }) => !proxy && !isSwitchedOff(entry));
  const names = bare.map(({ name }) => name).join(', ');
  const command = `mantlet mcp install ${wordsFor(site)}`;
  const home = flagOf(own, '--home');
  const isApart = survey?.installed && flagOf(survey.installed.proxy, '--home') !== home;
  return [
    ...(names ? [`Still not guarded, in the ${site.scope} scope: ${names}. Run: ${command}`] : []),
    ...(isApart
      ? [
          `The ${site.scope} scope's proxy has another state folder, so the two share no provenance. Run: ${command} --home "${home}"`,
        ]
      : []),
  ];
}

interface Installed {
  site: Site;
  proxy: ProxyCommand;
  entry: string;
  moved: string[];
  others: OtherScope[];
}

/** What the user has to know or do after an install. */
export function installNotes({ site, proxy, entry, moved, others }: Installed): string[] {
  const [first] = moved;
  const example = site.client === 'claude-code' ? ` (mcp__${first}__… becomes mcp__${entry}__…)` : '';
  const policies = configNames();
  const policy = policies.includes(CONFIG_FILE) ? CONFIG_FILE : policies[0];
  const notes = [
    ...others.flatMap((other) => notesOnOther(other, proxy)),
    isInNpxCache(proxy) &&
      "Mantlet is running from npx's temporary cache, and the entry stops working when that is cleared. " +
        'Install its packed file or git URL with npm install --global, and run this again.',
    flagOf(proxy, '--config') === undefined &&
      policy !== undefined &&
      `The proxy was installed without a policy. To tie it to the one here, add --config ${policy}.`,
    first !== undefined &&
      site.scope === 'project' &&
      "The entry holds this machine's paths, so do not commit it.",
    first !== undefined &&
      `The tools now come from "${entry}", so their prefix changes${example}, and the client asks again ` +
        `before it runs those that you had allowed.${site.client === 'claude-code' ? '' : " Switch off again any that you had switched off in the client's window."}`,
  ];
  return notes.filter((note) => note !== false);
}
