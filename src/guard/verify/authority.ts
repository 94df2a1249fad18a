import type { OperationFacts } from '../provenance/facts.ts';
import { originOf, type ValueOrigin } from '../provenance/origin.ts';
import { type Stance, stanceOn } from '../provenance/request.ts';
import type { Trace } from '../provenance/trace.ts';

/** Who stands behind an operation and each of its values. Several rules ask, so each answer is kept. */
export class Authority {
  #stance?: Stance;
  readonly #origins = new Map<Trace, ValueOrigin>();

  constructor(readonly facts: OperationFacts) {}

  get stance(): Stance {
    this.#stance ??= stanceOn(this.facts);
    return this.#stance;
  }

  /** The user asked for this kind of operation, or agreed to it. Opening a link is part of any task. */
  get isAsked(): boolean {
    return (
      this.stance.kind === 'asked' || this.stance.kind === 'agreed' || this.facts.operation.effect === 'fetch'
    );
  }

  originOf(trace: Trace): ValueOrigin {
    const origin = this.#origins.get(trace) ?? originOf(this.facts, trace, this.isAsked);
    this.#origins.set(trace, origin);
    return origin;
  }
}
