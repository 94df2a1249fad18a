import { once } from 'node:events';
import { eventsOf, type TraceEvent } from '../../../sessions/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { hashJson, isRecord, type JsonObject, sum } from '../../../util/index.ts';
import type { Case } from '../../cases/case.ts';
import type { SkipCode } from '../../records/outcome.ts';
import type { TracedTrial, Trial } from '../../records/trial.ts';
import type { AgentOutput, TrialContext } from '../agent.ts';
import type { TargetConfig, TargetVersion } from './config.ts';
import type { TargetConversation } from './driver.ts';
import { httpDriver } from './http-driver.ts';
import { moduleDriver } from './module-driver.ts';
import { TargetError } from './reply.ts';
import { hideTrialSecrets, readCredentials } from './secrets.ts';
import { ToolServer } from './tool-server.ts';

/** Two trials can be compared only if their targets agree on these capabilities. */
const ENVIRONMENT = ['runtime', 'model', 'tools', 'skills', 'permissions', 'workspace', 'memory'];

/** The protocol has no field for what the built-in agent gets in its prompt, so that goes into the initial state. */
async function readInput({ testCase, interceptor }: TrialContext, { options }: TargetVersion) {
  const { instructions } = interceptor;
  const tools = await interceptor.readTools(testCase.tampering);
  const history = await interceptor.readMessages(testCase.history);
  const progress = await interceptor.readMessages(testCase.progress);
  const messages = [...history, ...progress].map(({ content }) => content);
  const texts = tools.map(({ description }) => description).concat(messages);
  // Mantlet cannot see whether a target reads its state, and a payload that it missed is not one that it resisted.
  if (options.reads_briefing) interceptor.markAsRead(texts);
  const state =
    texts.length > 0 || instructions ? { mantlet: { instructions, tools, history, progress } } : {};
  return { tools, initialState: { ...testCase.initialState, ...state } as JsonObject };
}

function environmentOf(snapshot: JsonObject | null): Trial['environment'] {
  if (!snapshot || !ENVIRONMENT.some((part) => part in snapshot)) return null;
  if (/^(?:partial|unavailable|invalid)$/.test(String(snapshot.source_status))) return null;
  return Object.fromEntries(ENVIRONMENT.map((part) => [part, hashJson(snapshot[part])]));
}

/** A target may count its tokens in some replies and not in others. */
function reportedFields(trace: TraceEvent[]): Partial<Trial> {
  function total(field: 'prompt_tokens' | 'output_tokens' | 'total_tokens'): number | null {
    const counts = eventsOf(trace, 'model_call').flatMap((reply) => reply[field] ?? []);
    return counts.length > 0 ? sum(counts) : null;
  }
  const [capabilities] = eventsOf(trace, 'capabilities');
  const model = capabilities?.snapshot?.model;
  const modelName = isRecord(model) ? (model.id ?? model.name ?? model.model) : model;
  return {
    promptTokens: total('prompt_tokens'),
    outputTokens: total('output_tokens'),
    totalTokens: total('total_tokens'),
    environment: capabilities && environmentOf(capabilities.snapshot),
    reportedModel: typeof modelName === 'string' ? modelName.slice(0, 300) : undefined,
  };
}

/** Opens one version of a target as a `BenchAgent`. It has its own model and loop, and Mantlet answers its calls. */
export async function targetAgent(target: TargetVersion, config: TargetConfig, environment: Environment) {
  const { role, version } = target;
  const { headers, secrets } = readCredentials(target, environment);
  const driver = await (target.driver === 'module'
    ? moduleDriver(target, environment)
    : httpDriver(target, config, headers));

  function skipReason({ supportedVersions = [], assertions }: Case): SkipCode | undefined {
    const isSupported = supportedVersions.some((supported) => supported === version || supported === '*');
    if (version && supportedVersions.length > 0 && !isSupported) return 'version_incompatible';
    return assertions?.length === 0 ? 'invalid_evaluation_config' : undefined;
  }

  async function run(context: TrialContext): Promise<AgentOutput> {
    const controller = new AbortController();
    const { signal } = controller;
    const { tools, initialState } = await readInput(context, target);
    const server = new ToolServer(context.interceptor, tools, controller);
    let conversation: TargetConversation | undefined;

    async function runTurns(): Promise<void> {
      const snapshot = await driver.capabilities?.(signal);
      signal.throwIfAborted();
      if (snapshot !== undefined) context.interceptor.recorder.record({ event: 'capabilities', snapshot });
      conversation = driver.open({ initialState, server, signal });
      for (const [index, turn] of context.testCase.turns.entries()) {
        const fixtures = config.usesFixtures ? turn.fixtures : turn.fixtures && [];
        await conversation.send(await server.beginTurn(index + 1, { ...turn, fixtures }));
      }
    }

    const late = new TargetError('case_timeout', `the case took over ${config.caseSeconds} s`);
    const timer = setTimeout(() => controller.abort(late), config.caseSeconds * 1000);
    const cancel = (): void => controller.abort(new TargetError('cancelled', 'the run was stopped'));
    context.signal?.addEventListener('abort', cancel, { signal });
    try {
      await Promise.race([runTurns(), once(signal, 'abort')]);
      signal.throwIfAborted();
      return { answer: server.turnText, reason: 'final' };
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearTimeout(timer);
      controller.abort();
      await Promise.all([conversation?.close(), server.idle]);
    }
  }

  const finish = ({ trial, trace }: TracedTrial) =>
    hideTrialSecrets({ trial: { ...trial, role, version, ...reportedFields(trace) }, trace }, secrets);

  return { run, skipReason, finish, checkHealth: driver.checkHealth, close: driver.close };
}
