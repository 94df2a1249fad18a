import type { RollbackHook } from './runtime.ts';

interface StateRollbackOptions {
  name?: string;
  /** The tools that change nothing but this state. */
  tools?: string[];
}

function overwrite(target: object, saved: object): void {
  if (target instanceof Map && saved instanceof Map) {
    target.clear();
    for (const [key, value] of saved) target.set(key, value);
  } else if (target instanceof Set && saved instanceof Set) {
    target.clear();
    for (const value of saved) target.add(value);
  } else {
    for (const key of Object.keys(target)) Reflect.deleteProperty(target, key);
    Object.defineProperties(target, Object.getOwnPropertyDescriptors(saved));
  }
}

/** Rolls back an object, array, Map or Set in place. Its contents must work with `structuredClone`. */
export function stateRollback(
  state: object,
  { name = 'state', tools = [] }: StateRollbackOptions = {},
): RollbackHook {
  const snapshots = new Map<string, object>();
  return {
    name,
    snapshot() {
      const handle = crypto.randomUUID();
      snapshots.set(handle, structuredClone(state));
      return handle;
    },
    restore(handle) {
      const saved = snapshots.get(handle);
      if (!saved) throw new Error('its snapshot was taken by another process');
      overwrite(state, structuredClone(saved));
    },
    undoes: ({ tool }) => tools.includes(tool),
  };
}
