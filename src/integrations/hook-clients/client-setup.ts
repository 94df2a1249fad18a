import type { Environment } from '../../util/files/index.ts';
import type { HookCommand } from './hook-command.ts';

export const HOOK_SCOPES = ['user', 'project', 'local', 'managed'] as const;
export type HookScope = (typeof HOOK_SCOPES)[number];

/** The hook gives up long before this, and then holds the call. A client that gives up lets it run. */
export const TIMEOUT_SECONDS = 60;

export interface SetupContext {
  /** That of the user's shell. A project's `.env` must not choose which settings count as the user's. */
  environment: Environment;
  project: string;
}

/** An item that `install` adds to a list in a client's settings. */
export interface HookEntry {
  /** The keys that lead to the list, such as `hooks` and `PreToolUse`. */
  path: string[];
  value: unknown;
}

/** How one client's hooks are set up. To add a client, write its file in clients/, and list it in `all-clients.ts`. */
export interface ClientSetup {
  name: string;
  /** The file that has the hooks, for each scope that the client has. */
  files(context: SetupContext): Partial<Record<HookScope, string>> & { user: string };
  /** What a new file starts with. */
  template?: object;
  /** `token` is given if the command has a port. */
  entries(command: HookCommand, token?: string): HookEntry[];
  /** What the user has to do before the hooks run. */
  nextStep: string;
}

/** Makes an entry under `hooks` for each event. */
export function eventEntries(events: string[], valueFor: (event: string) => unknown): HookEntry[] {
  return events.map((event) => ({ path: ['hooks', event], value: valueFor(event) }));
}
