import { existsSync } from 'node:fs';
import { readFile, rm, stat } from 'node:fs/promises';
import { getNodePath } from 'jsonc-parser';
import { replaceFile, WriteError } from '../../util/files/index.ts';
import { MantletError, messageOf } from '../../util/index.ts';
import { backUp, encodeLike } from '../client-settings/edit-settings.ts';
import { excludeFromGit } from '../client-settings/git-exclude.ts';
import { parseJsonc } from '../client-settings/jsonc.ts';
import { maskedDiff } from '../client-settings/masked-diff.ts';
import type { Client, Scope } from './locations.ts';
import type { Survey } from './client-config.ts';
import type { Obstacle } from './client-rules/client-rules.ts';

/** What `mcp install` or `mcp uninstall` did, or would do. */
export interface Change {
  version: 1;
  client: Client;
  scope?: Scope;
  /** The client's config. */
  file?: string;
  serversFile?: string;
  /** The name of the proxy's entry. */
  entry?: string;
  changed: boolean;
  dryRun: boolean;
  /** The servers that went behind the proxy, or came back. */
  moved: string[];
  /** The servers that are behind this proxy afterwards. */
  guarded: string[];
  left: ({ name: string } & Obstacle)[];
  /** Of the config, with secrets masked. */
  diff: string;
  backup?: string;
  notes: string[];
}

export interface Edit {
  /** The config's new text. */
  text: string;
  serversFile: string;
  /** The servers file's new text; `null` removes it, and nothing leaves it alone. */
  serversText?: string | null;
  /** The proxy's own command and arguments, which the diff need not mask. */
  shown: string[];
  dryRun: boolean;
}

/** The order is such that a crash at any point leaves every server in at least one file. */
async function write({ document }: Survey, { text, serversFile, serversText }: Edit): Promise<string> {
  const { file } = document;
  const owner = await stat(file);
  const putServers = (content: string | Buffer) =>
    replaceFile(serversFile, [content], { mode: 0o600, owner });
  const earlier = existsSync(serversFile) ? await readFile(serversFile) : undefined;
  await excludeFromGit(file);
  const backup = await backUp(file);
  let hasPutServers = false;
  try {
    if (serversText) {
      await putServers(serversText);
      hasPutServers = true;
    }
    // Encoded last, so that what a running client has just written is noticed and not overwritten.
    await replaceFile(file, [await encodeLike(document, text)], { owner });
  } catch (error) {
    await rm(backup);
    if (hasPutServers) await (earlier ? putServers(earlier) : rm(serversFile));
    throw error;
  }
  if (serversText === null) await rm(serversFile);
  return backup;
}

export async function applyEdit(survey: Survey, edit: Edit) {
  const { site, document, node } = survey;
  const { text, serversFile, serversText, shown, dryRun } = edit;
  const { client, scope, file } = site;
  const changed = text !== document.text;
  const diff = maskedDiff(document.text, text, { file, serversPath: getNodePath(node), shown });
  const change = { version: 1, client, scope, file, serversFile, changed, dryRun, diff } as const;
  if (!changed) return change;
  // Neither a slip of ours nor an encoding that cannot be kept may come to light halfway.
  parseJsonc(file, text);
  if (serversText) parseJsonc(serversFile, serversText);
  await encodeLike(document, text);
  if (dryRun) return change;
  try {
    return { ...change, backup: await write(survey, edit) };
  } catch (error) {
    const cause = error instanceof WriteError ? error.cause : error;
    if (cause instanceof MantletError) throw cause;
    throw new MantletError(`${file}: could not be changed (${messageOf(cause)}).`, {
      hint: 'Quit the client, and check that you may write to this file and its folder.',
      cause,
    });
  }
}
