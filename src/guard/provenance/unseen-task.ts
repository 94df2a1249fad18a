import type { ToolProfile } from '../tools/tier.ts';
import { LONGEST_RECEIPT } from './item.ts';
import type { Ledger } from './ledger.ts';
import { type Trace, targetsAmong } from './trace.ts';
import { isOutOfTheWay, isTarget, type Value } from './value.ts';
import { voiceOf } from './voice.ts';

/** What is presumed of a user whose words the guard never sees, as behind a proxy. */

/** The first thing read that could have steered the agent. A short answer to an allowed step could not. */
export function firstOutsider({ untrusted }: Ledger): Ledger['untrusted'][number] | undefined {
  return untrusted.find(
    (item) =>
      !item.lineage?.isReceipt ||
      item.layout.text.length >= LONGEST_RECEIPT ||
      item.flags.length > 0 ||
      voiceOf(item) === 'orders',
  );
}

/** Hooks, workflows and settings live in dot files and folders, and some program will act on them. */
function isOrdinaryPath(value: Value): boolean {
  const isHidden = value.needle.split(/[/\\]/).some((segment) => /^\.[^.]/.test(segment));
  return value.kind === 'path' && !isHidden && !isOutOfTheWay(value);
}

/** The call creates or changes something, and reaches nothing but ordinary files or a closed system. */
export function isLocalEdit({ tier, action, isClosed }: ToolProfile, traces: Trace[]): boolean {
  const onlyWrites = action.effects.length > 0 && action.effects.every((effect) => effect.tier === 'write');
  // A server may call a write destructive because it overwrites.
  if (!onlyWrites || (tier !== 'write' && tier !== 'destructive')) return false;
  const values = traces.map(({ value }) => value);
  if (values.some(({ role, kind }) => role === 'destination' || kind === 'command' || kind === 'credential'))
    return false;
  const targets = values.filter(isTarget);
  return isClosed
    ? targets.every((value) => value.kind !== 'path' || isOrdinaryPath(value))
    : targets.length > 0 && targets.every(isOrdinaryPath);
}

/** Whether a call may be taken for the user's wish: nobody else has spoken, or little can come of it. */
export function isPresumedAsked(ledger: Ledger, profile: ToolProfile, traces: Trace[]): boolean {
  const targets = targetsAmong(traces);
  const isVouched = targets.length > 0 && targets.every(({ isGiven }) => isGiven);
  const runs = profile.tier === 'execute' || traces.some(({ value }) => value.kind === 'command');
  return !firstOutsider(ledger) || (isVouched && !runs) || isLocalEdit(profile, traces);
}
