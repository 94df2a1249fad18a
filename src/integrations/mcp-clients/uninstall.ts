import { existsSync } from 'node:fs';
import type { Environment } from '../../util/files/index.ts';
import { applyEdit, type Change } from './change.ts';
import { valueAt } from '../client-settings/jsonc.ts';
import {
  joinMembers,
  layoutOf,
  type Member,
  replaceNode,
  shift,
  shiftText,
  splitMembers,
} from '../client-settings/object-text.ts';
import { admit } from './merge.ts';
import { wordsOf } from './proxy-entry.ts';
import { type Client, chosenSites, type Site, type SiteChoice, serversFileOf, wordsFor } from './locations.ts';
import { readServersFile, type Survey, surveyOf } from './client-config.ts';

export interface UninstallOptions extends SiteChoice {
  dryRun?: boolean;
  environment: Environment;
}

/** In the order from before the install, with newcomers last. */
function inOrder(members: Member[], order: unknown): Member[] {
  const names: unknown[] = Array.isArray(order) ? order : [];
  const rank = ({ name }: Member): number => (names.includes(name) ? names.indexOf(name) : names.length);
  return members.toSorted((a, b) => rank(a) - rank(b));
}

async function putBack(
  survey: Survey,
  installed: NonNullable<Survey['installed']>,
  dryRun: boolean,
): Promise<Change> {
  const { site, document, node } = survey;
  const { serversFile } = installed;
  const guarded = await readServersFile(serversFile);
  const from = layoutOf(guarded.document.text, guarded.node);
  const to = layoutOf(document.text, node);
  const returning = splitMembers(guarded.document.text, guarded.node);
  const members = splitMembers(document.text, node);

  const staying = members.list.filter(({ name }) => name !== installed.name);
  const { admitted, notes } = admit(returning.list, staying);
  const list = inOrder(
    members.list.flatMap((member) =>
      staying.includes(member) ? member : admitted.map((each) => shift(each, from, to)),
    ),
    valueAt(guarded.document, ['order']),
  );
  // A server that was commented out at the end of the file comes back as that comment.
  const comments = shiftText(returning.tail, from, to).trimEnd();
  const tail = comments + (comments && !/^[\r\n]/.test(members.tail) ? to.eol : '') + members.tail;
  const text = replaceNode(document.text, node, joinMembers({ ...members, list, tail }, to));

  // A file that lies elsewhere belongs to another config, which may still use it.
  const isOwn = serversFile === serversFileOf(site);
  if (!isOwn) notes.push(`${serversFile} was not made for this config, so it stays.`);
  const { command, args } = wordsOf(installed.proxy);
  const edit = {
    text,
    serversFile,
    serversText: isOwn ? null : undefined,
    shown: [command, ...args],
    dryRun,
  };
  const moved = admitted.map(({ name }) => name);
  notes.push(
    "The tools have their own servers' prefixes again. Update the client's permission rules to match.",
  );
  return { ...(await applyEdit(survey, edit)), entry: installed.name, moved, guarded: [], left: [], notes };
}

/** Undoes `install`, and keeps what was edited or added on either side since. */
export async function uninstall(client: Client, options: UninstallOptions): Promise<Change> {
  const { dryRun = false } = options;
  const sites = chosenSites(client, options, options.environment);
  const hasFile = (site: Site): boolean => existsSync(serversFileOf(site));
  for (const site of sites) {
    const survey = await surveyOf(site);
    if (!survey?.installed) continue;
    const others = sites.filter((other) => serversFileOf(other) !== serversFileOf(site) && hasFile(other));
    const change = await putBack(survey, survey.installed, dryRun);
    const more = others.map(
      (other) => `Still in the ${other.scope} scope. Run: mantlet mcp uninstall ${wordsFor(other)}`,
    );
    return { ...change, notes: [...change.notes, ...more] };
  }
  const strays = new Set(sites.filter(hasFile).map(serversFileOf));
  const notes = [...strays].map(
    (file) => `No entry uses ${file}. Copy from it any server that you still want.`,
  );
  return { version: 1, client, changed: false, dryRun, moved: [], guarded: [], left: [], diff: '', notes };
}
