import type { z } from 'zod';
import { loadConfig, SERVE_DEFAULTS, serveSettingsSchema } from '../../config/index.ts';
import type { LogLevel } from '../../monitoring/index.ts';
import {
  openSessionService,
  type PolicySource,
  type Retention,
  type SessionService,
} from '../../sessions/index.ts';
import { type StoreContext, storeKeyOf } from '../../store/index.ts';
import type { Environment } from '../../util/files/index.ts';
import { flagForSetting, validateFlag } from '../flags.ts';
import { log } from '../terminal.ts';
import { configFileOf, type WorkingFolderFlags } from '../working-folder.ts';

/** Reads a command's settings. Flags win, then the environment and `.env`, then the section of the config file. */
export async function readSection<Schema extends z.ZodObject>(
  section: 'serve' | 'mcp',
  schema: Schema,
  flags: WorkingFolderFlags,
  environment: Environment,
): Promise<z.output<Schema>> {
  const file = configFileOf(flags);
  const settings: Record<string, unknown> =
    file === undefined ? {} : { ...(await loadConfig(file))[section] };
  for (const [key, field] of Object.entries(schema.shape)) {
    const variable = `MANTLET${flagForSetting(key).slice(1).replaceAll('-', '_').toUpperCase()}`;
    const flag = (flags as Record<string, unknown>)[key];
    const value = flag ?? (environment[variable] || undefined);
    const source = flag === undefined ? variable : flagForSetting(key);
    if (value !== undefined) settings[key] = validateFlag<unknown>(source, field, value);
  }
  return settings as z.output<Schema>;
}

export async function readServeSettings(flags: WorkingFolderFlags, environment: Environment) {
  return { ...SERVE_DEFAULTS, ...(await readSection('serve', serveSettingsSchema, flags, environment)) };
}

export const logAsMantlet = (message: string, level?: LogLevel): void => log(`mantlet: ${message}`, level);

export function sessionServiceFor(
  policy: PolicySource,
  context: StoreContext,
  retention?: Retention,
): Promise<SessionService> {
  const options = { policy, store: context.store, key: storeKeyOf(context), log: logAsMantlet };
  return openSessionService(options, retention);
}
