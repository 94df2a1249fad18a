import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { MODES, type Mode } from '../../guard/index.ts';
import { validate } from '../../util/index.ts';
import { HookService } from './hook-service.ts';

export interface GuardHooksOptions {
  /** Where sessions and approvals are kept. The default is `MANTLET_HOME`, or `~/.mantlet`. */
  home?: string;
  /** Your policy file. The default is `mantlet.yaml` in `home`, if there is one. */
  config?: string;
  /** Overrides the policy's mode. */
  mode?: Mode;
}

const optionsSchema = z
  .strictObject({ home: z.string().min(1), config: z.string().min(1), mode: z.enum(MODES) })
  .partial();

const EVENTS = [
  'UserPromptSubmit',
  'PreToolUse',
  'PreSkillShellCommand',
  'PostToolUse',
  'PostToolUseFailure',
  'Stop',
] as const;

/** Fits the SDK's `HookCallbackMatcher`, so that its package is not needed here. */
interface HookMatcher {
  hooks: ((input: unknown) => Promise<object>)[];
  onFailure?: 'block';
}

/** An application may ask for hooks on every request, and each service keeps the store open. */
const services = new Map<string, HookService>();

/**
 * The hooks that guard an agent of the Claude Agent SDK. In the modes `default` and `acceptEdits`, a held call goes
 * to your `canUseTool`. Otherwise it is refused. Add your own hooks to an event's list, and keep the guard's in it.
 *
 * @example query({ prompt, options: { hooks: guardHooks() } })
 */
export function guardHooks(options: GuardHooksOptions = {}): Record<(typeof EVENTS)[number], HookMatcher[]> {
  const given = validate(optionsSchema, options, { locate: () => 'guardHooks' });
  const home = resolve(given.home ?? (process.env.MANTLET_HOME || join(homedir(), '.mantlet')));
  const settings = { home, config: given.config && resolve(given.config), mode: given.mode };
  const key = JSON.stringify(settings);
  const log = (message: string): void => process.emitWarning(message, 'MantletWarning');
  const service = services.get(key) ?? new HookService({ ...settings, environment: process.env, log });
  services.set(key, service);

  async function answer(input: unknown): Promise<object> {
    // Results are filtered in place, and the application's own hooks get the same object.
    const { output, error } = await service.answer('claude-code', structuredClone(input));
    if (error !== undefined) throw new Error(error);
    return output;
  }
  const matchers = EVENTS.map((event) => [event, [{ hooks: [answer], onFailure: 'block' }]]);
  return Object.fromEntries(matchers);
}
