import { evidenceOf, placeOf } from '../provenance/evidence.ts';
import { isTarget, listFor } from '../provenance/values.ts';
import type { CallFacts } from '../rules/call-facts.ts';
import type { Concern } from '../rules/objection.ts';
import { isAllowListed } from './access-lists.ts';

/** No untrusted text can let a call through: only the policy's lists can, for a call that they cover whole. */
export function strictMode({ runtime: { state, settings }, tier, operations }: CallFacts): Concern[] {
  const { policy } = settings;
  const { outsiders, workspace } = state.history;
  const [item] = outsiders;
  if (!item || tier === 'read_only') return [];
  const traces = operations.flatMap(({ traces }) => traces());
  const uncovered = traces.find(({ value, isGiven }) =>
    listFor(value) ? !isAllowListed(policy, workspace, value) : isTarget(value) && !isGiven,
  );
  const ownList = tier === 'network' ? 'destinations' : 'paths';
  const hasOwnList = traces.some(({ value }) => isTarget(value) && listFor(value) === ownList);
  const runs = tier === 'execute' || operations.some(({ command }) => command);
  if (hasOwnList && !uncovered && !runs) return [];
  return [
    {
      reason: `Strict mode holds ${tier} tools once untrusted content has been read, as ${placeOf(item)} was.`,
      evidence:
        uncovered && !uncovered.isGiven
          ? evidenceOf(uncovered.value, uncovered.mentions[0] ?? uncovered.fields[0])
          : { ...item.origin },
      remedy: 'the policy allows this tool or command, or all of its destinations and paths',
    },
  ];
}
