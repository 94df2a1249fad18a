import { runtimeOf, type ToolCall } from '../../guard/index.ts';
import { approveCommand, type LiveDecision } from '../../sessions/index.ts';
import { isRecord, MantletError, oneLineMessage } from '../../util/index.ts';
import type { JsonNode } from '../message-formats/index.ts';
import { HOOK_PROTOCOLS, type HookClient, senderOf } from './clients/all-clients.ts';
import { explainHold } from './held-reply.ts';
import type { HookSession } from './hook-session.ts';
import { HookSessions, type HookStoreOptions, sessionKeyOf } from './hook-sessions.ts';
import { HookPolicies, type HookPolicyOptions } from './policy/hook-policies.ts';
import { LastGoodPolicy } from './policy/last-good-policy.ts';
import { type HookEvent, type HookProtocol, type HookReply, NO_OPINION } from './protocol.ts';
import { SessionFiles } from './session-files.ts';
import { withStallTimeout } from './stall-timeout.ts';
import { StartFolders } from './start-folders.ts';

export type HookServiceOptions = HookStoreOptions & HookPolicyOptions;

/** The first limit outlasts the lease of a killed process. The second keeps a locked store from slowing every call. */
const STALL_MS = { first: 6000, again: 500 };

interface HookRequest {
  client: HookClient;
  protocol: HookProtocol;
  payload: JsonNode;
  event: HookEvent;
}

/** For a payload that cannot be read, and so may be a call. */
export function refusalReply(problem: string): HookReply {
  return { output: {}, error: `Mantlet could not check this event: ${problem}`, exitCode: 2 };
}

/** Answers the hooks of coding agents. Its methods never reject: a failure holds crossing calls, and says why. */
export class HookService {
  private readonly policies: HookPolicies;
  /** The sessions that missed an event, and so lack something that the model has. */
  private readonly lostEvents: SessionFiles;
  private readonly startFolders: StartFolders;
  private opened: Promise<HookSessions> | undefined;
  private isFailing = false;

  constructor(private readonly options: HookServiceOptions) {
    this.policies = new HookPolicies(options, new LastGoodPolicy(options.home, options.config));
    this.lostEvents = new SessionFiles(options.home, 'lost-event');
    this.startFolders = new StartFolders(options.home);
  }

  /** `mayBeForged` is for a channel that the agent can use too. Nothing in its events counts as the user's reply. */
  answer(client: HookClient, payload: unknown, { mayBeForged = false } = {}): Promise<HookReply> {
    return this.withRequest(client, payload, async (request) => {
      if (mayBeForged && request.event.step.kind === 'result') request.event.step.replies = [];
      try {
        const limit = this.isFailing ? STALL_MS.again : STALL_MS.first;
        const reply = await withStallTimeout(limit, (signal) => this.answerInSession(request, signal));
        this.isFailing = false;
        return reply;
      } catch (error) {
        this.isFailing = true;
        this.options.log(oneLineMessage(error));
        return this.answerWithoutSession(request, oneLineMessage(error));
      }
    });
  }

  /**
   * Answers an event that could not reach its session, because of `failure`. An untrusted policy is not read, since it
   * may be the cause, and little time is left.
   */
  answerAfterFailure(client: HookClient, payload: unknown, failure: string): Promise<HookReply> {
    return this.withRequest(client, payload, (request) =>
      this.answerWithoutSession(request, failure, { skipsUntrusted: true }),
    );
  }

  async close(): Promise<void> {
    const sessions = await this.opened?.catch(() => undefined);
    this.opened = undefined;
    await sessions?.close();
  }

  private async withRequest(
    hook: HookClient,
    payload: unknown,
    answer: (request: HookRequest) => Promise<HookReply>,
  ): Promise<HookReply> {
    try {
      if (!isRecord(payload)) throw new MantletError('It is not a JSON object.');
      const client = senderOf(hook, payload);
      const protocol = HOOK_PROTOCOLS[client];
      await protocol.waitForLog?.(payload);
      const event = protocol.read(payload);
      return event ? await answer({ client, protocol, payload, event }) : NO_OPINION;
    } catch (error) {
      return refusalReply(oneLineMessage(error));
    }
  }

  private async answerInSession(request: HookRequest, signal: AbortSignal): Promise<HookReply> {
    const { client, event } = request;
    this.opened ??= HookSessions.open(this.options, this.policies).catch((error) => {
      this.opened = undefined;
      throw error;
    });
    const key = sessionKeyOf(client, event);
    const sessions = await this.opened;
    const startFolder = this.startFolders.of(key, event);
    const { reply, hadLostEvent } = await sessions.run(client, event, startFolder, async (session) => {
      // The client already has an answer, so this step must not spend an approval.
      signal.throwIfAborted();
      if (!startFolder && session.header.workspace) this.startFolders.set(key, session.header.workspace);
      const hadLostEvent = this.lostEvents.has(key);
      if (hadLostEvent) await session.recordLostEvent();
      await session.catchUp(event);
      return { reply: await this.applyStep(session, request), hadLostEvent };
    });
    if (hadLostEvent) this.lostEvents.delete(key);
    this.lostEvents.deleteExpired();
    this.startFolders.deleteExpired();
    return reply;
  }

  private async applyStep(session: HookSession, request: HookRequest): Promise<HookReply> {
    const { protocol, payload } = request;
    const { step } = request.event;
    const { failure, notice } = session.policy;
    const message = failure ?? notice;
    if (step.kind === 'start') return (message && protocol.notify?.(`Mantlet: ${message}`)) || NO_OPINION;
    if (step.kind === 'call')
      return this.replyTo(step.call, await session.checkCall(step.call, step.hook), request, session);
    if (step.kind === 'result') {
      const isFiltered = await session.readResult(step.call, step.fields);
      for (const reply of step.replies ?? []) await session.readReply(reply);
      return (isFiltered && protocol.replaceResult(payload)) || NO_OPINION;
    }
    if (step.kind === 'prompt') await session.readPrompt(step.text, step.source);
    else if (step.kind === 'answer') await session.recordAnswer(step.text);
    else await session.readUnknown(step.content);
    return NO_OPINION;
  }

  /** With no session, nothing is known of where a call came from. Work inside the workspace goes on. */
  private async answerWithoutSession(
    request: HookRequest,
    failure: string,
    { skipsUntrusted = false } = {},
  ): Promise<HookReply> {
    const { client, protocol, event } = request;
    const { step, cwd } = event;
    const key = sessionKeyOf(client, event);
    const folder = this.startFolders.withoutStore(key, event);
    if (step.kind === 'start')
      return protocol.notify?.(`Mantlet holds crossing calls: ${failure}`) ?? NO_OPINION;
    this.lostEvents.write(key);
    if (step.kind !== 'call') return NO_OPINION;
    const { guard } = await this.policies.of(folder, { cwd, skipsUntrusted });
    const session = guard.session({ workspace: folder && this.startFolders.workspaceOf(folder) });
    if (cwd) runtimeOf(session).record({ type: 'cwd', folder: cwd });
    await session.recordUnseen('its session could not be read');
    return this.replyTo(step.call, await session.checkAction(step.call, { failure }), request);
  }

  /** An allowed call gets no opinion, so that the client's own permissions still apply. */
  private replyTo(
    call: ToolCall,
    decision: LiveDecision | undefined,
    { protocol, payload }: HookRequest,
    session?: HookSession,
  ): HookReply {
    if (!decision || decision.verdict === 'allow') return NO_OPINION;
    const { verdict, message } = explainHold(decision, {
      canAsk: protocol.canAsk(payload),
      approveCommand: (id) => approveCommand(id, this.options.home),
    });
    session?.noteHeld(call, message, verdict === 'ask' ? decision.approval?.id : undefined);
    return protocol.hold(verdict, message, payload);
  }
}
