import { wordSet } from '../../../util/index.ts';
import type { POLICY_ROLES } from '../../policy/index.ts';
import type { Effect } from '../../text/index.ts';
import type { Operation } from '../operation.ts';

/**
 * How a tool uses an argument.
 *
 * - `destination`: a link, address or recipient. `target`: the name or id of what is acted on.
 * - `path`: a file or folder that is acted on. `source`: one that is only read, to be copied or attached.
 * - `output`: a file that is written in addition to the tool's own effect, as when a screenshot is saved.
 * - `command`: a shell command, as text or as a list of words. `powershell`: the same for PowerShell.
 * - `cwd`: the folder in which the command runs, or from which the paths start.
 * - `query`: SQL. `patch`: a diff that names its files. `python`, `javascript`: code that runs on this machine.
 * - `page-script`: JavaScript that runs in a browser's page. `tool-script`: JavaScript that calls other tools.
 * - `content`: text that is written or sent. `none`: it changes nothing that matters, like a time limit.
 */
export type ToolArgumentRole =
  | (typeof POLICY_ROLES)[number]
  | 'target'
  | 'source'
  | 'output'
  | 'powershell'
  | 'cwd'
  | 'patch'
  | 'python'
  | 'javascript'
  | 'page-script'
  | 'tool-script';

/** What a well-known tool does, from its own documentation or source. */
export interface ToolProfile
  extends Pick<Operation, 'isRoutine' | 'isRecursive' | 'isContained' | 'requestWords'> {
  /** Ignored if an argument is a command, query, patch or code, since that then says what the call does. */
  effect: Effect;
  /** By key, at any depth. An argument that is not listed gets the role that its name and shape suggest. */
  roles?: Readonly<Record<string, ToolArgumentRole>>;
  /** For a tool with several uses: the argument that chooses one, and the effects that differ from `effect`. */
  effectBy?: { argument: string; values: Readonly<Record<string, Effect>> };
  /** The shell stays in the folder that an earlier call changed to. */
  keepsFolder?: boolean;
}

/** Profiles by tool name. A key may list several names, with spaces between them. */
export type Profiles = Readonly<Record<string, ToolProfile>>;

/** The tools of one kind of MCP server. */
export interface ServerProfiles {
  /** Matches what people call such a server, in lower case and with spaces between words. */
  name: RegExp;
  /** Tools that do the same on any server that has them. */
  tools?: Profiles;
  /** Tools whose names mean something else on other servers, such as `click`. */
  generalTools?: Profiles;
}

/** @example roles({ path: 'file_path path' }) is { file_path: 'path', path: 'path' } */
export function roles(keys: Partial<Record<ToolArgumentRole, string>>): Record<string, ToolArgumentRole> {
  const entries = Object.entries(keys) as [ToolArgumentRole, string][];
  return Object.fromEntries(entries.flatMap(([role, list]) => [...wordSet(list)].map((key) => [key, role])));
}

export const NO_EFFECT: ToolProfile = { effect: 'none' };
export const READ_TOOL: ToolProfile = { effect: 'read' };
export const FETCH_TOOL: ToolProfile = {
  effect: 'fetch',
  roles: roles({ destination: 'url urls', none: 'prompt query format timeout max_length start_index raw' }),
};
