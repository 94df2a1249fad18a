import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { matchesWildcard } from '../../../guard/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { messageOf, recordOrEmpty } from '../../../util/index.ts';
import {
  listOrEmpty,
  parseLeniently,
  readClientSettings,
  readLeniently,
  readOthersDatabase,
} from '../../client-settings/index.ts';
import { applicationFolder, type ConfigLocation } from '../locations.ts';
import { projectFolderOf } from '../variables.ts';
import { type ClientRules, NOT_APPROVED, ruleToRewrite } from './client-rules.ts';

/** The names of the servers that are disabled or approved in one workspace, or for all. */
interface Toggles {
  source: string;
  disabled: string[];
  approved: string[];
}

async function foldersIn(parent: string): Promise<string[]> {
  return (await readdir(parent).catch(() => [])).map((name) => join(parent, name));
}

/** The editor writes a server's id as `user-NAME` or `project-0-FOLDER-NAME:HASH`. */
function serverNameOf(id: unknown, { scope, file }: ConfigLocation): string | [] {
  const prefix = scope === 'user' ? 'user-' : `project-${basename(projectFolderOf(file))}-`;
  const plain = String(id)
    .replace(/^project-\d+-/, 'project-')
    .replace(/::.*|:-?[\da-f]+$/, '');
  return plain.startsWith(prefix) ? plain.slice(prefix.length) : [];
}

/** The editor keeps its toggles in one SQLite file for the user, and one for each workspace. */
async function editorToggles(location: ConfigLocation, environment: Environment): Promise<Toggles[]> {
  const user = join(applicationFolder(environment), 'Cursor', 'User');
  const found: Toggles[] = [];
  for (const folder of [join(user, 'globalStorage'), ...(await foldersIn(join(user, 'workspaceStorage')))]) {
    const file = join(folder, 'state.vscdb');
    if (!existsSync(file)) continue;
    try {
      await readOthersDatabase(file, async (database) => {
        const query = database.prepare('SELECT CAST(value AS TEXT) AS text FROM ItemTable WHERE key = ?');
        const namesAt = (key: string): string[] =>
          query
            .all([`cursor/${key}`])
            .flatMap((row) => listOrEmpty(parseLeniently(String(recordOrEmpty(row).text))))
            .flatMap((id) => serverNameOf(id, location));
        const { values } = await readClientSettings(join(folder, 'workspace.json'));
        const source = String(values.folder ?? values.workspace ?? 'every workspace');
        const disabled = ['disabledMcpServers', 'disabledGlobalMcpServers'].flatMap(namesAt);
        found.push({ source, disabled, approved: namesAt('approvedProjectMcpServers') });
      });
    } catch (cause) {
      throw new Error(`${file} could not be read (${messageOf(cause)})`, { cause });
    }
  }
  return found;
}

/** The command-line agent has a folder for each project, named after its path. */
async function agentToggles({ scope, file }: ConfigLocation): Promise<Toggles[]> {
  const slug = projectFolderOf(file).match(/[a-z\d]+/gi) ?? [];
  const projects = join(homedir(), '.cursor', 'projects');
  const found: Toggles[] = [];
  for (const source of scope === 'user' ? await foldersIn(projects) : [join(projects, slug.join('-'))]) {
    const readList = async (name: string) => listOrEmpty(await readLeniently(join(source, name))).map(String);
    const approved = (await readList('mcp-approvals.json')).map((id) => id.replace(/-[\da-f]{16}$/, ''));
    found.push({ source, disabled: await readList('mcp-disabled.json'), approved });
  }
  return found;
}

export async function cursorRules(location: ConfigLocation, environment: Environment): Promise<ClientRules> {
  let readError: string | undefined;
  const inEditor = await editorToggles(location, environment).catch((error) => {
    readError = messageOf(error);
    return [];
  });
  const toggles = [...inEditor, ...(await agentToggles(location))];
  const approved = location.scope === 'project' ? toggles.flatMap((toggle) => toggle.approved) : [];
  const configs = [join(homedir(), '.cursor', 'cli-config.json'), join(dirname(location.file), 'cli.json')];
  const denials = (await Promise.all(configs.map(readClientSettings))).flatMap(({ source, values }) =>
    listOrEmpty(recordOrEmpty(values.permissions).deny).map((rule) => ({ source, rule: String(rule) })),
  );
  return {
    whyDisabled(name) {
      const found = toggles.find(({ disabled }) => disabled.includes(name));
      return found && `Cursor has it disabled for ${found.source}`;
    },
    lostByMoving(name) {
      const fix = 'Quit Cursor, and install again.';
      if (readError) return { problem: `Cursor may have it disabled, but ${readError}`, fix };
      if (approved.length > 0 && !approved.includes(name)) return NOT_APPROVED;
      const denial = denials.find(({ rule }) => {
        const server = /^Mcp\(([^:)]+)/i.exec(rule)?.[1];
        return server !== undefined && server !== '*' && matchesWildcard(server, name);
      });
      return denial && ruleToRewrite(denial.rule, denial.source);
    },
  };
}
