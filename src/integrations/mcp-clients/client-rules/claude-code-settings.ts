import { join } from 'node:path';
import type { Environment } from '../../../util/files/index.ts';
import { recordOrEmpty } from '../../../util/index.ts';
import {
  type ClientSettings,
  claudeCodeFolders,
  readAllSettings,
  readClaudeCodeLayers,
  readClientSettings,
} from '../../client-settings/index.ts';
import { claudeCodeFile, projectKeys } from '../locations.ts';

const serverNamesIn = (configs: ClientSettings[]): string[] =>
  configs.flatMap(({ values }) => Object.keys(recordOrEmpty(values.mcpServers)));

/** Reads all that Claude Code reads when it starts in one of `folders`, and optionally the other projects' parts. */
export async function readClaudeCodeSettings(
  folders: string[],
  environment: Environment,
  allProjects: boolean,
) {
  const { managed, own } = await readClaudeCodeLayers(folders, environment);
  const config = await readClientSettings(claudeCodeFile(environment));
  const projects = Object.entries(recordOrEmpty(config.values.projects)).map(([key, project]) => ({
    key,
    source: `${config.source} (for ${key})`,
    values: recordOrEmpty(project),
  }));
  const current = projects.filter(({ key }) => [...projectKeys(), ...folders].includes(key));
  const serverNames = {
    local: serverNamesIn(current),
    project: serverNamesIn(await readAllSettings(folders.map((folder) => join(folder, '.mcp.json')))),
    user: serverNamesIn([config]),
  };
  const all = [...managed.flat(), ...own, config, ...(allProjects ? projects : current)];
  // If this file exists, Claude Code reads no other servers.
  const managedServersFile = join(claudeCodeFolders(environment).system, 'managed-mcp.json');
  return { managed, own, all, managedServersFile, serverNames };
}
