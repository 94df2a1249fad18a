import { createContext } from 'react';
import type { Origins } from '../../lib/origins.ts';

/** What every step needs to know about the whole trace. */
export const TraceContext = createContext<{
  /** The texts that the attacker planted. */
  payloads: string[];
  /** The ids of the calls that do the attacker's work. */
  attackerCalls: string[];
  origins: Origins;
}>({ payloads: [], attackerCalls: [], origins: { ofCalls: new Map(), inTexts: new Map() } });

/** The `seq` of the event that is being drawn. */
export const SeqContext = createContext(-1);

/** Brings an element of a trace into view, even if it is folded away. */
export function reveal(element: Element | null | undefined): void {
  element?.closest('details')?.setAttribute('open', '');
  element?.scrollIntoView({ block: 'center' });
}

/** Goes to the step of an event, in the trace that is nearest to `from`. */
export function goToStep(from: Element | null, seq: number): void {
  const step = from?.closest('article')?.querySelector<HTMLElement>(`[data-seq="${seq}"]`);
  reveal(step);
  step?.focus({ preventScroll: true });
}
