import { CONFIG_FILE, listConfigFiles } from '../../config/index.ts';
import type { ClientConfig } from './client-config.ts';
import { setupCommand } from './locations.ts';
import type { ProxyCommand } from './proxy-command.ts';
import { isEntryDisabled } from './server-entry.ts';

/** Yields what the user has to know or do after an install. `movedServer` is any one server that has just moved. */
export function* installNotes(
  { client, scope }: ClientConfig,
  proxy: ProxyCommand,
  others: ClientConfig[],
  entry: string,
  movedServer: string | undefined,
): Generator<string> {
  const home = proxy.flag('--home');
  for (const other of others) {
    const command = setupCommand('install', other);
    const unguarded = other.servers.filter((server) => !server.proxy && !isEntryDisabled(server.entry));
    const names = unguarded.map(({ name }) => name).join(', ');
    if (names) yield `Still not guarded, in the ${other.scope} scope: ${names}. Run: ${command}`;
    if (other.installed && other.installed.proxy.flag('--home') !== home)
      yield `The ${other.scope} scope's proxy has another state folder, so the two share no provenance. Run: ${command} --home "${home}"`;
  }
  if (proxy.isInNpxCache)
    yield "Mantlet is running from npx's temporary cache, and the entry stops working when that is cleared. " +
      'Install its packed file or git URL with npm install --global, and run this again.';
  const policies = listConfigFiles();
  const policy = policies.includes(CONFIG_FILE) ? CONFIG_FILE : policies[0];
  if (policy !== undefined && proxy.flag('--config') === undefined)
    yield `The proxy was installed without a policy. To use the one in this folder, add --config ${policy}.`;
  if (movedServer === undefined) return;
  if (scope === 'project') yield "The entry holds this machine's paths, so do not commit it.";
  const isClaudeCode = client === 'claude-code';
  const example = isClaudeCode ? ` (mcp__${movedServer}__… becomes mcp__${entry}__…)` : '';
  yield `The tools now come from "${entry}", so their prefix changes${example}, and the client asks again ` +
    `before it runs those that you had allowed.${isClaudeCode ? '' : " Switch off again any that you had switched off in the client's window."}`;
}
