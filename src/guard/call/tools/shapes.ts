import { wordSet } from '../../../util/index.ts';
import type { ToolArgumentRole, ToolProfile } from './tool-profile.ts';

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
