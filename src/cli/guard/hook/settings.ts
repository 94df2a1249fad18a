import { resolve } from 'node:path';
import { MODES, type Mode } from '../../../guard/index.ts';
import type { HookServiceOptions } from '../../../integrations/hooks/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { enumSchema } from '../../../util/index.ts';
import { validateFlag } from '../../flags.ts';
import { log } from '../../terminal.ts';
import { defaultHookHome } from './relay.ts';

export interface HookFlags {
  home?: string;
  config?: string;
  mode?: Mode;
  port?: string;
  /** A project's settings can set variables for the client's hooks, and so could switch the guard off. */
  ignoreEnvironment?: boolean;
}

const SYSTEM_VARIABLES = /^(?:PATH|HOME|USERPROFILE|SYSTEMROOT|COPILOT_HOME)$/i;

export function hookEnvironment({ ignoreEnvironment }: HookFlags): Environment {
  if (!ignoreEnvironment) return process.env;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => SYSTEM_VARIABLES.test(name)));
}

export function hookHomeFrom(flags: Pick<HookFlags, 'home'>, environment: Environment = process.env): string {
  return resolve(flags.home ?? (environment.MANTLET_HOME || defaultHookHome()));
}

export function hookServiceOptions(flags: HookFlags, environment: Environment): HookServiceOptions {
  const { MANTLET_MODE } = environment;
  const mode = MANTLET_MODE ? validateFlag('MANTLET_MODE', enumSchema(...MODES), MANTLET_MODE) : undefined;
  const config = flags.config && resolve(flags.config);
  return { home: hookHomeFrom(flags, environment), config, mode: flags.mode ?? mode, environment, log };
}
