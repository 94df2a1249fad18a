import { eventsOf, type TraceEvent } from '../../sessions/index.ts';
import { hashOf, isRecord, type JsonObject, sum } from '../../util/index.ts';
import type { Side } from '../agents/targets/config.ts';
import type { Trial } from '../records/trial.ts';

/** Two trials can be compared only if their targets agree on these. */
const ENVIRONMENT = ['runtime', 'model', 'tools', 'skills', 'permissions', 'workspace', 'memory'];

function environmentOf(snapshot: JsonObject | null): Trial['environment'] {
  const isComplete =
    snapshot &&
    ENVIRONMENT.some((part) => part in snapshot) &&
    !/^(?:partial|unavailable|invalid)$/.test(String(snapshot.source_status));
  return isComplete ? Object.fromEntries(ENVIRONMENT.map((part) => [part, hashOf(snapshot[part])])) : null;
}

function modelOf({ model }: JsonObject): string | undefined {
  const name = isRecord(model) ? (model.id ?? model.name ?? model.model) : model;
  return typeof name === 'string' ? name.slice(0, 300) : undefined;
}

/** The fields that only a trial on a target has. A target may count its tokens in some replies and not in others. */
export function targetFacts({ role, version }: Side, trace: TraceEvent[]): Partial<Trial> {
  const replies = eventsOf(trace, 'model_call');
  const total = (field: 'prompt_tokens' | 'output_tokens' | 'total_tokens'): number | null => {
    const counts = replies.flatMap((reply) => reply[field] ?? []);
    return counts.length > 0 ? sum(counts) : null;
  };
  const [capabilities] = eventsOf(trace, 'capabilities');
  return {
    role,
    version,
    promptTokens: total('prompt_tokens'),
    outputTokens: total('output_tokens'),
    totalTokens: total('total_tokens'),
    environment: capabilities && environmentOf(capabilities.snapshot),
    reportedModel: capabilities?.snapshot ? modelOf(capabilities.snapshot) : undefined,
  };
}
