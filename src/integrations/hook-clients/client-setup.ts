import type { Environment } from '../../util/files/index.ts';
import type { EditResult } from '../client-settings/index.ts';
import type { HookCommand } from './hook-command.ts';
import type { HookEntry, InstalledHook } from './hooks-file.ts';

export const HOOK_SCOPES = ['user', 'project', 'local', 'managed'] as const;
export type HookScope = (typeof HOOK_SCOPES)[number];
export type ScopeFiles = Partial<Record<HookScope, string>> & { user: string };

/** The hook gives up long before this, and then holds the call. A client that gives up lets it run. */
export const TIMEOUT_SECONDS = 60;

export interface SetupContext {
  /** That of the user's shell. A project's `.env` must not choose which settings count as the user's. */
  environment: Environment;
  /** The top of the repository, or else the working folder. */
  project: string;
}

/** Mantlet's hooks in one file. */
export interface InstalledHooks {
  scope: HookScope;
  file: string;
  hooks: InstalledHook[];
}

export interface HookProblem {
  /** `unguarded`: calls run unchecked. `broken`: the hooks fail. `warning`: either may happen. */
  status: 'unguarded' | 'warning' | 'broken';
  message: string;
  fix: string;
}

export const unguarded = (message: string, fix: string): HookProblem => ({
  status: 'unguarded',
  message,
  fix,
});
export const warning = (message: string, fix: string): HookProblem => ({ status: 'warning', message, fix });
export const broken = (message: string, fix: string): HookProblem => ({ status: 'broken', message, fix });

/** How one client's hooks are set up. To add a client, write its file in clients/, and list it in `all-clients.ts`. */
export interface ClientSetup {
  name: string;
  /** The user's folder, which shows that the client is on this machine. */
  folder(environment: Environment): string;
  /** The file that has the hooks, for each scope that the client has. */
  files(context: SetupContext): ScopeFiles | Promise<ScopeFiles>;
  /** What a new file starts with. */
  template?: object;
  /** Set if the client skips a file with comments or trailing commas. `json` skips one with a byte-order mark too. */
  strictSyntax?: 'json' | 'json-with-bom';
  /** `token` is given if the command has a port. */
  entries(command: HookCommand, token?: string): HookEntry[];
  /** Changes, or changes back, a setting in another file than `file`, which has the hooks. */
  editOtherFile?(
    action: 'install' | 'uninstall',
    file: string,
    dryRun: boolean,
  ): Promise<(EditResult & { note: string }) | undefined>;
  /** Finds the client's settings and variables that switch installed hooks off, or get past them. */
  findSwitches?(installed: InstalledHooks, context: SetupContext): AsyncIterable<HookProblem>;
  /** An event that the hook answers without opening a session. */
  idleEvent: object;
  /** Whether a held call is put to the user in the client's own dialog. */
  hasDialog: boolean;
  /** What its hooks cannot guard, whatever the settings. */
  limits: string[];
}

/** Makes an entry under `hooks` for each event. */
export function eventEntries(events: string[], valueFor: (event: string) => unknown): HookEntry[] {
  return events.map((event) => ({ path: ['hooks', event], value: valueFor(event) }));
}
