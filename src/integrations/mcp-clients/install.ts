import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { getNodeValue } from 'jsonc-parser';
import { distinct, MantletError } from '../../util/index.ts';
import { applyEdit, type Change } from './change.ts';
import { backUp } from '../client-settings/edit-settings.ts';
import { installNotes } from './install-notes.ts';
import {
  joinMembers,
  layoutOf,
  type Member,
  newMember,
  replaceNode,
  shift,
  splitMembers,
} from '../client-settings/object-text.ts';
import { admit, freeName } from './merge.ts';
import { obstacleTo } from './move-blockers.ts';
import { flagOf } from './proxy-command.ts';
import { type ProxyOptions, proxyFor, wordsOf } from './proxy-entry.ts';
import {
  CLIENT_NAMES,
  type Client,
  chosenSites,
  entryNameOf,
  type SiteChoice,
  serversFileOf,
} from './locations.ts';
import { otherScopes, readServersFile, type Survey, surveyOf } from './client-config.ts';
import { switchesOf } from './client-rules/read-client-rules.ts';

export interface InstallOptions extends SiteChoice, ProxyOptions {
  remote?: boolean;
  dryRun?: boolean;
}

const OWN_PROXY = {
  problem: 'it has a Mantlet proxy of its own, which shares no provenance with this one',
  fix: "To share it, replace that entry with the server's own command and install again.",
};

async function narrowestWithServers(client: Client, options: InstallOptions): Promise<Survey> {
  const sites = chosenSites(client, options, options.environment);
  for (const site of sites) {
    const survey = await surveyOf(site);
    if (survey) return survey;
  }
  const files = distinct(sites.map(({ file }) => file));
  throw new MantletError(`Found no MCP server of ${CLIENT_NAMES[client]} in ${files.join(' or ')}.`, {
    hint: 'Add one there first, run this in the project, or name the config with --file.',
  });
}

async function sortServers(
  { site, document, servers, installed }: Survey,
  start: { command: string; args: string[] },
  { environment, remote }: InstallOptions,
) {
  const switches = await switchesOf(site, environment);
  const options = { site, document, environment, remote, switches };
  const whyEntryIsOff = switches.whyOff(installed?.name ?? entryNameOf(site), start);
  const entryIsOff = whyEntryIsOff && {
    problem: `the client would not start the proxy: ${whyEntryIsOff}`,
    fix: `Have it allow this command, and install again: ${JSON.stringify([start.command, ...start.args])}`,
  };
  const moved: string[] = [];
  const left: Change['left'] = [];
  const notes: string[] = [];
  for (const server of servers.filter(({ name }) => name !== installed?.name)) {
    const { obstacle = entryIsOff, unset } = server.proxy
      ? { obstacle: OWN_PROXY }
      : await obstacleTo(server, server.entry, options);
    if (obstacle) left.push({ name: server.name, ...obstacle });
    else moved.push(server.name);
    if (unset && !obstacle) {
      notes.push(
        `${unset.shortMessage} The proxy leaves this server out unless the client has that variable.`,
      );
    }
  }
  return { moved, left, notes };
}

/** The servers file with `moving` in it. A new one records the order in which uninstall puts them back. */
async function serversFileWith(moving: Member[], { document, node, servers, installed }: Survey) {
  const from = layoutOf(document.text, node);
  if (!installed) {
    const { eol, unit } = from;
    const to = { eol, unit, margin: unit };
    const list = moving.map((member) => shift(member, from, to));
    const keys = [
      '"version": 1',
      `"order": ${JSON.stringify(servers.map(({ name }) => name))}`,
      `"mcpServers": ${joinMembers({ list, hasTrailingComma: false, tail: eol + unit }, to)}`,
    ];
    const text = `{${keys.map((key) => eol + unit + key).join(',')}${eol}}${eol}`;
    return { text, guarded: list.map(({ name }) => name), notes: [] };
  }
  const present = await readServersFile(installed.serversFile);
  const to = layoutOf(present.document.text, present.node);
  const members = splitMembers(present.document.text, present.node);
  const { admitted, notes } = admit(moving, members.list);
  const list = [...members.list, ...admitted.map((member) => shift(member, from, to))];
  const text = replaceNode(present.document.text, present.node, joinMembers({ ...members, list }, to));
  return { text: admitted.length > 0 ? text : undefined, guarded: list.map(({ name }) => name), notes };
}

/** The config with `moved` taken out and the proxy's entry in the place of the first. */
function configWith(start: { command: string; args: string[] }, moved: string[], survey: Survey) {
  const { site, document, node, installed } = survey;
  const layout = layoutOf(document.text, node);
  const members = splitMembers(document.text, node);
  const entry = installed?.name ?? freeName(entryNameOf(site), members.list);
  const list = members.list.flatMap((member): Member[] => {
    if (member.name === installed?.name) {
      const { command, args } = installed.entry;
      if (JSON.stringify({ command, args }) === JSON.stringify(start)) return [member];
      const { rest } = newMember(entry, { ...getNodeValue(installed.value), ...start }, member, layout);
      return [{ ...member, rest }];
    }
    if (!installed && member.name === moved[0]) return [newMember(entry, start, member, layout)];
    return moved.includes(member.name) ? [] : [member];
  });
  return {
    entry,
    text: replaceNode(document.text, node, joinMembers({ ...members, list }, layout)),
    moving: members.list.filter(({ name }) => moved.includes(name)),
  };
}

/** Moves a client's servers into one file, and leaves one entry that starts the proxy on it. */
export async function install(client: Client, options: InstallOptions): Promise<Change> {
  const { dryRun = false } = options;
  const survey = await narrowestWithServers(client, options);
  const { site, installed } = survey;
  const serversFile = installed?.serversFile ?? serversFileOf(site);
  const others = await otherScopes(site, options.environment);
  // Proxies share what their agent has read only if they have one state folder.
  const sharedHome = others
    .map(({ survey }) => survey?.installed && flagOf(survey.installed.proxy, '--home'))
    .find(Boolean);
  const home = options.home ?? (installed || options.environment.MANTLET_HOME ? undefined : sharedHome);
  const proxy = await proxyFor(serversFile, installed?.proxy, { ...options, home });
  const start = wordsOf(proxy);
  const { moved, left, notes } = await sortServers(survey, start, options);
  const { entry, text, moving } = configWith(start, moved, survey);
  const servers = await serversFileWith(moving, survey);

  // With no entry to start them, its servers were not running, and must not come back unasked.
  if (!installed && moved.length > 0 && existsSync(serversFile) && !dryRun) {
    notes.push(
      `An earlier ${basename(serversFile)} was not in use. It is kept as ${await backUp(serversFile)}.`,
    );
  }
  const shown = [start.command, ...start.args];
  const change = await applyEdit(survey, { text, serversFile, serversText: servers.text, shown, dryRun });
  const general = installNotes({ site, proxy, entry, moved, others });
  return {
    ...change,
    ...(installed || moved.length > 0 ? { entry } : { serversFile: undefined }),
    moved,
    guarded: servers.guarded,
    left,
    notes: [...notes, ...servers.notes, ...general],
  };
}
