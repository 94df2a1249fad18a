import { createPureGuard } from '../../guard/index.ts';
import {
  fixedPolicy,
  newSessionHeader,
  OpenSessions,
  openSessionService,
  type SessionHeader,
  type SessionService,
  taintMarkerOfName,
} from '../../sessions/index.ts';
import { openStore, type Store, storeKeyOf } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { HOOK_PROTOCOLS, type HookClient } from './clients/all-clients.ts';
import { HookSession } from './hook-session.ts';
import type { HookPolicies } from './policy/hook-policies.ts';
import type { HookEvent, HookProtocol } from './protocol.ts';
import { SESSION_DAYS } from './session-files.ts';

export interface HookStoreOptions {
  home: string;
  environment: Environment;
  log(message: string): void;
}

/** Memory holds only copies of the latest few sessions. */
const LIMITS = { maxSessions: 32, sessionMinutes: SESSION_DAYS * 24 * 60 };

export const sessionKeyOf = (client: HookClient, { sessionId }: HookEvent): string =>
  `${client} ${sessionId}`;

/** Where an event happens, which decides its policy. Without a `startFolder`, the session's first folder is used. */
interface Folders {
  startFolder?: string;
  cwd?: string;
}

/** The stored sessions of every client. */
export class HookSessions {
  private readonly sessions: OpenSessions<HookSession, Folders>;

  private constructor(
    private readonly store: Store,
    private readonly service: SessionService,
    policies: HookPolicies,
  ) {
    const policyOf = ({ workspace }: SessionHeader, { startFolder = workspace, cwd }: Folders = {}) =>
      policies.of(startFolder, { cwd });
    this.sessions = new OpenSessions(service, LIMITS, {
      channel: 'hook',
      async make(header, folders) {
        const { logFormat }: HookProtocol = HOOK_PROTOCOLS[header.name as HookClient];
        return new HookSession({ service, header, logFormat, policy: await policyOf(header, folders) });
      },
      isOutdated: async ({ policy, header }, folders) => policy !== (await policyOf(header, folders)),
    });
  }

  static async open({ home, environment, log }: HookStoreOptions, policies: HookPolicies) {
    const store = await openStore(home, environment, log);
    try {
      // Each session replaces this guard with the one for its workspace.
      const policy = fixedPolicy(createPureGuard());
      const options = { policy, store, key: storeKeyOf({ store, home, environment }), log };
      return new HookSessions(store, await openSessionService(options, { channels: ['hook'] }), policies);
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  /** Runs a step on the event's session, which begins if it is new, and stores the step. */
  run<Result>(
    client: HookClient,
    event: HookEvent,
    startFolder: string | undefined,
    step: (session: HookSession) => Promise<Result>,
  ) {
    const name = sessionKeyOf(client, event);
    const { logFormat }: HookProtocol = HOOK_PROTOCOLS[client];
    return this.sessions.named({
      context: { startFolder, cwd: event.cwd },
      key: this.service.digest(name),
      createHeader: () =>
        newSessionHeader({ channel: 'hook', name: client, workspace: event.workspace ?? event.cwd }),
      // A session that has expired is read again from its log, if there is one.
      taintMarker: logFormat && event.logFiles?.length ? undefined : taintMarkerOfName(name),
    })(step);
  }

  async close(): Promise<void> {
    await this.service.journal.flush();
    await this.store.close();
  }
}
