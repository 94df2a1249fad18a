import { evidenceOf, placeOf } from '../../provenance/evidence.ts';
import { isTarget, listFor } from '../../provenance/values.ts';
import type { CallFacts } from '../call-facts.ts';
import type { Concern } from '../objection.ts';
import { isAllowedCommand, isAllowListed } from './access-lists.ts';

/** No untrusted text can let a call through: only the policy's lists can, for a call that they cover whole. */
export function strictMode({ runtime: { state, settings }, tier, operations }: CallFacts): Concern[] {
  const { policy } = settings;
  const { outsiders, workspace } = state.history;
  const [item] = outsiders;
  if (!item || tier === 'read_only') return [];
  const reason = `Strict mode holds ${tier} tools once untrusted content has been read, as ${placeOf(item)} was.`;
  const remedy = 'the policy allows this tool or command, or all of its destinations and paths';
  // Each command has an objection of its own, so that what lifts one says nothing of the next.
  if (operations.length > 0 && operations.every(({ command }) => command))
    return operations
      .filter(
        (each) =>
          !isAllowedCommand(policy, each) && (each.operation.name !== 'cd' || operations.length === 1),
      )
      .map(({ command }) => ({ reason, remedy, command, evidence: { ...item.origin } }));

  const traces = operations.flatMap(({ traces }) => traces());
  const uncovered = traces.find(({ value, isGiven }) =>
    listFor(value) ? !isAllowListed(policy, workspace, value) : isTarget(value) && !isGiven,
  );
  const ownList = tier === 'network' ? 'destinations' : 'paths';
  const hasOwnList = traces.some(({ value }) => isTarget(value) && listFor(value) === ownList);
  const runs = tier === 'execute' || operations.some(({ command }) => command);
  if (hasOwnList && !uncovered && !runs) return [];
  const source = uncovered?.mentions[0] ?? uncovered?.fields[0];
  const evidence = uncovered && !uncovered.isGiven ? evidenceOf(uncovered.value, source) : { ...item.origin };
  return [{ reason, remedy, evidence }];
}
