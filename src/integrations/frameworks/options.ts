import { z } from 'zod';
import {
  type CheckOptions,
  createPureGuard,
  type Decision,
  failureDecision,
  functionSchema,
  type Guard,
  type Session,
  type SessionOptions,
  type ToolCall,
} from '../../guard/index.ts';
import { validate } from '../../util/index.ts';
import { realPath } from '../file-system/index.ts';

export interface AdapterOptions {
  /** The default is balanced, with no policy and no model. */
  guard?: Guard;
  /**
   * What an `ask` does. `request`, the default, pauses the run with the framework's own interrupt or approval.
   * `hold` tells the model and lets it go on. A function is awaited, and the call runs if it returns true.
   */
  onAsk?: 'hold' | 'request' | ((call: ToolCall, decision: Decision) => boolean | Promise<boolean>);
  /** Sees every decision, allowed or held. */
  onDecision?: (call: ToolCall, decision: Decision) => void | Promise<void>;
  /** For each session: its scope, workspace and rollback hooks. */
  session?: Pick<SessionOptions, 'scope' | 'workspace' | 'hooks'>;
}

export const adapterOptionsSchema = z
  .strictObject({
    guard: z.object({ session: functionSchema }),
    onAsk: z.union([z.enum(['hold', 'request']), functionSchema], 'expected "hold", "request" or a function'),
    onDecision: functionSchema,
    session: z
      .strictObject({ scope: z.string(), workspace: z.string().trim().min(1), hooks: z.array(z.unknown()) })
      .partial(),
  })
  .partial();

/** Shared by adapters that name no guard, so that what one request leaves in it is found by the next. */
export const defaultGuard = createPureGuard({ realPath });

export type AdapterSettings = AdapterOptions & Required<Pick<AdapterOptions, 'guard' | 'onAsk'>>;

/** `name` is the function that was given the options. */
export function resolveAdapterOptions(name: string, options: AdapterOptions): AdapterSettings {
  validate(adapterOptionsSchema, options, { locate: () => name });
  return { ...options, guard: options.guard ?? defaultGuard, onAsk: options.onAsk ?? 'request' };
}

/** Checks a call, and tells the application's callbacks. One that throws holds the call, and does not end the run. */
export async function decideCall(
  session: Session,
  call: ToolCall,
  { onAsk, onDecision }: AdapterOptions,
  {
    wasApproved = false,
    ...models
  }: Pick<CheckOptions, 'judge' | 'nextStep'> & { wasApproved?: boolean } = {},
): Promise<Decision> {
  const check = (isApproved: boolean): Promise<Decision> =>
    session.checkAction(call, { ...models, isApproved: () => isApproved });
  try {
    let decision = await check(wasApproved);
    const isAsked = decision.verdict === 'ask' && typeof onAsk === 'function';
    if (isAsked && (await onAsk(call, decision)) === true) decision = await check(true);
    await onDecision?.(call, decision);
    return decision;
  } catch (error) {
    return failureDecision(error);
  }
}
