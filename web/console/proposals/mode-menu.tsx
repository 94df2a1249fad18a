import { changeQuery, useQuery } from '../shell/address.ts';
import { useApi } from '../shell/api.ts';

/** The mode that the address names. Without one, the server replays in its own. */
export function useChosenMode(): string | undefined {
  return useQuery()
    .get('mode')
    ?.match(/^(?:balanced|strict)$/)?.[0];
}

/** Shadow mode gives the verdicts of balanced mode, so a replay has only two. */
export function ModeMenu() {
  const health = useApi<{ mode?: string }>('healthz', { load: async () => (await fetch('/healthz')).json() });
  const mode = useChosenMode() ?? (health.data?.mode === 'strict' ? 'strict' : 'balanced');
  if (health.isLoading) return null;
  return (
    <label>
      Mode{' '}
      <select
        value={mode}
        onChange={({ target }) => changeQuery({ mode: target.value, page: false, transcript: false })}
      >
        <option>balanced</option>
        <option>strict</option>
      </select>
    </label>
  );
}
