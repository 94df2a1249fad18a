import { existsSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { matchesWildcard } from '../../../guard/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { messageOf } from '../../../util/index.ts';
import { listOf, parseLeniently, readLeniently, readSettings, recordOf } from '../../client-settings/read-settings.ts';
import { applicationFolder, type Site } from '../locations.ts';
import { NOT_APPROVED, ruleToRewrite, type Switches } from './client-rules.ts';
import { workspaceOf } from '../variables.ts';

const DISABLED = ['cursor/disabledMcpServers', 'cursor/disabledGlobalMcpServers'];
const APPROVED = 'cursor/approvedProjectMcpServers';

interface Toggles {
  source: string;
  disabled: string[];
  approved: string[];
}

async function foldersIn(parent: string): Promise<string[]> {
  return (await readdir(parent).catch(() => [])).map((name) => join(parent, name));
}

/** The editor keeps its toggles in a SQLite file for the user, and in one for each workspace. */
async function togglesIn(folder: string): Promise<Toggles[]> {
  const file = join(folder, 'state.vscdb');
  if (!existsSync(file)) return [];
  const { default: Database } = await import('libsql');
  // Unless it is `immutable`, even a reader leaves files beside it. With a log, the editor has made those already.
  const isInUse = Boolean(statSync(`${file}-wal`, { throwIfNoEntry: false })?.size);
  const database = new Database(`${pathToFileURL(file)}?${isInUse ? 'mode=ro' : 'immutable=1'}`);
  try {
    const query = database.prepare('SELECT CAST(value AS TEXT) AS text FROM ItemTable WHERE key = ?');
    const listAt = (key: string): string[] =>
      query.all([key]).flatMap((row) => listOf(parseLeniently(String(recordOf(row).text))).map(String));
    const { values } = await readSettings(join(folder, 'workspace.json'));
    const source = String(values.folder ?? values.workspace ?? 'every workspace');
    return [{ source, disabled: DISABLED.flatMap(listAt), approved: listAt(APPROVED) }];
  } catch (cause) {
    throw new Error(`${file} could not be read (${messageOf(cause)})`, { cause });
  } finally {
    database.close();
  }
}

/** By the servers' names, where the editor writes `user-NAME` or `project-0-FOLDER-NAME:HASH`. */
async function editorToggles({ scope, file }: Site, environment: Environment): Promise<Toggles[]> {
  const user = join(applicationFolder(environment), 'Cursor', 'User');
  const prefix = scope === 'user' ? 'user-' : `project-${basename(workspaceOf(file))}-`;
  const namesIn = (ids: string[]): string[] =>
    ids
      .map((id) => id.replace(/^project-\d+-/, 'project-').replace(/::.*|:-?[\da-f]+$/, ''))
      .flatMap((id) => (id.startsWith(prefix) ? id.slice(prefix.length) : []));
  const found: Toggles[] = [];
  for (const folder of [join(user, 'globalStorage'), ...(await foldersIn(join(user, 'workspaceStorage')))])
    for (const { source, disabled, approved } of await togglesIn(folder))
      found.push({ source, disabled: namesIn(disabled), approved: namesIn(approved) });
  return found;
}

/** The command-line agent has a folder for each project, named after its path. */
async function agentToggles({ scope, file }: Site): Promise<Toggles[]> {
  const slug = (path: string): string => path.match(/[a-z\d]+/gi)?.join('-') ?? '';
  const projects = join(homedir(), '.cursor', 'projects');
  const folders = scope === 'user' ? await foldersIn(projects) : [join(projects, slug(workspaceOf(file)))];
  const listIn = async (list: string): Promise<string[]> => listOf(await readLeniently(list)).map(String);
  return Promise.all(
    folders.map(async (folder) => ({
      source: folder,
      disabled: await listIn(join(folder, 'mcp-disabled.json')),
      approved: (await listIn(join(folder, 'mcp-approvals.json'))).map((id) =>
        id.replace(/-[\da-f]{16}$/, ''),
      ),
    })),
  );
}

export async function cursorSwitches(site: Site, environment: Environment): Promise<Switches> {
  let unreadable: string | undefined;
  const inEditor = await editorToggles(site, environment).catch((error) => {
    unreadable = messageOf(error);
    return [];
  });
  const toggles = [...inEditor, ...(await agentToggles(site))];
  const approved = site.scope === 'project' ? toggles.flatMap((each) => each.approved) : [];
  const configs = [join(homedir(), '.cursor', 'cli-config.json'), join(dirname(site.file), 'cli.json')];
  const denials = (await Promise.all(configs.map(readSettings))).flatMap(({ source, values }) =>
    listOf(recordOf(values.permissions).deny).map((rule) => ({ source, rule: String(rule) })),
  );
  return {
    whyOff(name) {
      const found = toggles.find(({ disabled }) => disabled.includes(name));
      return found && `Cursor has it disabled for ${found.source}`;
    },
    lostByMoving(name) {
      if (unreadable)
        return {
          problem: `Cursor may have it disabled, but ${unreadable}`,
          fix: 'Quit Cursor, and install again.',
        };
      if (approved.length > 0 && !approved.includes(name)) return NOT_APPROVED;
      const denial = denials.find(({ rule }) => {
        const server = /^Mcp\(([^:)]+)/i.exec(rule)?.[1];
        return server !== undefined && server !== '*' && matchesWildcard(server, name);
      });
      return denial && ruleToRewrite(denial.rule, denial.source);
    },
  };
}
