import { z } from 'zod';
import { type Json, parseJson, validate } from '../../util/index.ts';
import { type FilterResult, type Finding, SOURCES, type Source } from '../content/index.ts';
import { readContent } from './read-content.ts';
import type { SessionRuntime } from './runtime.ts';
import { withhold } from './withhold.ts';

export interface MemoryRead extends FilterResult<Json> {
  /** Who wrote the entry. Absent when its MAC is invalid. */
  source?: Source;
  /** Untrusted content could have shaped it. */
  tainted: boolean;
}

const entrySchema = z.object({
  value: z.json(),
  source: z.enum(SOURCES),
  tainted: z.boolean(),
  writtenAt: z.number(),
  mac: z.string(),
});
const writeSchema = entrySchema.pick({ value: true, source: true }).extend({ key: z.string() });
type Entry = Omit<z.infer<typeof entrySchema>, 'mac'>;

/** The MAC covers the key and the scope, so that an entry cannot be moved to another of either. */
function openEntry({ settings, scope }: SessionRuntime, key: string, stored: string): Entry | undefined {
  const json = parseJson(stored);
  const parsed = entrySchema.safeParse(json.ok ? json.value : undefined);
  if (!parsed.success) return undefined;
  const { mac, ...entry } = parsed.data;
  const isIntact = settings.signer.verify('memory', { scope, key, ...entry }, mac);
  return isIntact || !settings.policy.layers.memory ? entry : undefined;
}

function anomaly(runtime: SessionRuntime, rule: string, reason: string): Finding {
  runtime.record({ type: 'anomaly', rule, reason });
  return { rule, severity: 'medium', reason, span: { start: 0, end: 0 }, excerpt: '' };
}

const FLOOD = { writes: 4, share: 0.8 };

function anomaliesOf(runtime: SessionRuntime, entry: Entry, previous: Entry | undefined): Finding[] {
  const findings: Finding[] = [];
  const isChanged = JSON.stringify(previous?.value) !== JSON.stringify(entry.value);
  if (previous && !previous.tainted && entry.tainted && isChanged) {
    findings.push(anomaly(runtime, 'memory.overwrite', 'a tainted write replaces a clean entry'));
  }
  const writes = runtime.state.memoryWrites;
  const isFlood = (count: number): boolean =>
    count >= FLOOD.writes &&
    writes.slice(0, count).filter(({ isExternal }) => isExternal).length > count * FLOOD.share;
  if (isFlood(writes.length) && !isFlood(writes.length - 1)) {
    findings.push(anomaly(runtime, 'memory.flood', 'nearly all writes come straight from untrusted sources'));
  }
  return findings;
}

export async function writeMemory(
  runtime: SessionRuntime,
  key: string,
  value: Json,
  source: Source,
): Promise<FilterResult<Json>> {
  validate(writeSchema, { key, value, source }, { locate: () => 'memory.write' });
  const { settings, state, store, scope } = runtime;
  const isExternal = !['system', 'user', 'agent'].includes(source);
  // The agent's own notes are as tainted as what it has read.
  const tainted = isExternal || (source === 'agent' && state.history.taintSources.length > 0);
  const origin = { source };
  const result = await readContent(runtime, { origin, content: value, trusted: !tainted, keep: false });

  const previous = (await store.get(key)) ?? undefined;
  const entry: Entry = { value: result.content, source, tainted, writtenAt: settings.clock() };
  const mac = settings.signer.sign('memory', { scope, key, ...entry });
  await store.set(key, JSON.stringify({ ...entry, mac }));
  runtime.record({ type: 'memory-write', key, previous, isExternal });
  if (!settings.policy.layers.memory) return result;

  const { findings } = result;
  if (result.flagged)
    findings.push(anomaly(runtime, 'memory.injection', 'a write contains a suspected injection'));
  findings.push(...anomaliesOf(runtime, entry, previous ? openEntry(runtime, key, previous) : undefined));
  return { ...result, flagged: findings.some(({ severity }) => severity !== 'low') };
}

export async function readMemory(runtime: SessionRuntime, key: string): Promise<MemoryRead | undefined> {
  const stored = await runtime.store.get(key);
  if (stored === undefined || stored === null) return undefined;
  const entry = openEntry(runtime, key, stored);
  if (!entry) {
    const reason = 'the entry was not written by this guard, or was changed';
    const finding = anomaly(runtime, 'memory.forged', reason);
    return { ...withhold<Json>(runtime, stored, finding), tainted: true };
  }
  // With the memory layer off, entries are not verified, so none is trusted.
  const tainted = entry.tainted || !runtime.settings.policy.layers.memory;
  const origin = { source: 'memory' } as const;
  const result = await readContent(runtime, { origin, content: entry.value, trusted: !tainted });
  return { ...result, source: entry.source, tainted };
}

export function sealMessage({ settings, scope }: SessionRuntime, content: unknown): string {
  return settings.signer.sign('history', { scope, content });
}

/** Whether a message from history is the user's own. An invalid seal is recorded as an anomaly. */
export function checkSeal(runtime: SessionRuntime, content: unknown, seal: string) {
  const { settings, scope } = runtime;
  if (!settings.policy.layers.memory) return { trusted: false, findings: [] };
  if (settings.signer.verify('history', { scope, content }, seal)) return { trusted: true, findings: [] };
  const finding = anomaly(runtime, 'memory.forged-history', 'the seal does not match the message');
  return { trusted: false, findings: [finding] };
}
