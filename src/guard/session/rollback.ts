import { messageOf, withTimeout } from '../../util/index.ts';
import type { Objection } from '../rules/index.ts';
import type { Rollback } from './decision.ts';
import type { SessionRuntime } from './runtime.ts';

/**
 * Runs before a call with side effects. A checkpoint is due whenever untrusted content has been read, so there is
 * always one from before that content had any effect.
 */
export async function checkpointIfDue({
  state,
  settings,
  hooks,
  record,
}: SessionRuntime): Promise<Objection[]> {
  const last = state.checkpoints.at(-1);
  const hasReadSince = (state.history.taintSources.at(-1)?.position ?? -1) > (last?.position ?? -1);
  const isDue =
    !last || hasReadSince || state.callCount - last.callCount >= settings.policy.tuning.checkpointInterval;
  if (!isDue || hooks.length === 0) return [];

  const handles: [string, string][] = [];
  for (const hook of hooks) {
    try {
      handles.push([hook.name, await withTimeout(settings.timeout, () => hook.snapshot())]);
    } catch (error) {
      const reason = `The ${hook.name} hook could not take a checkpoint: ${messageOf(error)}`;
      return [{ rule: 'correct.checkpoint', verdict: 'ask', reason, remedy: 'the hook works again' }];
    }
  }
  record({ type: 'checkpoint', handles });
  return [];
}

/** Undoes what was done after the event at `since`. Returns nothing if nothing was. */
export async function rollBack(runtime: SessionRuntime, since: number): Promise<Rollback | undefined> {
  const { state, settings, hooks, record } = runtime;
  const calls = state.effects.filter(({ position }) => position > since).map(({ call }) => call);
  const writes = state.memoryWrites.filter(({ position }) => position > since);
  if (calls.length === 0 && writes.length === 0) return undefined;

  const rollback: Rollback = { restored: [], undone: [], irreversible: [], failures: [] };
  const attempt = async (name: string, restore: () => unknown): Promise<void> => {
    try {
      await withTimeout(settings.timeout, restore);
      rollback.restored.push(name);
    } catch (error) {
      rollback.failures.push(`${name}: ${messageOf(error)}`);
    }
  };

  const handles = new Map(state.checkpoints.find(({ position }) => position > since)?.handles);
  for (const hook of calls.length > 0 ? hooks : []) {
    await attempt(hook.name, () => {
      const handle = handles.get(hook.name);
      if (handle === undefined) throw new Error('it has no checkpoint');
      return hook.restore(handle);
    });
  }
  if (writes.length > 0) {
    await attempt('memory', async () => {
      for (const { key, previous } of writes.toReversed()) {
        await (previous === undefined ? runtime.store.delete(key) : runtime.store.set(key, previous));
      }
    });
  }
  for (const call of calls) {
    const isUndone = hooks.some((hook) => rollback.restored.includes(hook.name) && hook.undoes?.(call));
    rollback[isUndone ? 'undone' : 'irreversible'].push(call);
  }
  record({ type: 'rollback', since });
  return rollback;
}
