import { json } from 'node:stream/consumers';
import { z } from 'zod';
import { SERVE_DEFAULTS } from '../../../config/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { sendRequest } from '../../../util/http/index.ts';
import { MantletError } from '../../../util/index.ts';
import { about, type Diagnosis, ENFORCE_FIX, inShadowMode } from './result.ts';

const HEALTH_TIMEOUT_MS = 2000;
const START_GATEWAY = 'mantlet serve --upstream URL';

const healthSchema = z.object({
  name: z.literal('mantlet'),
  version: z.string(),
  mode: z.string(),
  policy: z.object({ isEditRejected: z.boolean() }).optional(),
  gateway: z.boolean(),
  unguarded: z.string().optional(),
});
type Health = z.output<typeof healthSchema>;

/** OpenAI's SDK expects `/v1` in its base URL, and Anthropic's adds it. */
const PROVIDERS = [
  { name: 'OpenAI', variable: 'OPENAI_BASE_URL', keys: ['OPENAI_API_KEY'], path: '/v1' },
  {
    name: 'Anthropic',
    variable: 'ANTHROPIC_BASE_URL',
    keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    path: '',
  },
];

function parseUrl(text: string): URL | undefined {
  return /^https?:\/\//i.test(text.trim()) && URL.canParse(text) ? new URL(text) : undefined;
}

const originOf = (url: URL): string => url.origin.replace(/\/\/(?:localhost|\[::1\])(?=:|$)/, '//127.0.0.1');

/** Returns the base URL of `mantlet serve`. `port` is the one in the config file. */
export function serverUrlOf(flag: string | undefined, environment: Environment, port = SERVE_DEFAULTS.port) {
  const { MANTLET_URL, MANTLET_PORT } = environment;
  const url = parseUrl(flag ?? (MANTLET_URL || `http://127.0.0.1:${MANTLET_PORT || port}`));
  if (url) return url.origin + url.pathname.replace(/(?:(?:\/api)?\/v1)?\/?$/, '');
  const source = flag !== undefined ? '--url' : MANTLET_URL ? 'MANTLET_URL' : 'MANTLET_PORT';
  throw new MantletError(`${source} does not give an http:// or https:// address.`, {
    hint: `Give one such as --url http://127.0.0.1:${SERVE_DEFAULTS.port}.`,
  });
}

function* checkServer(base: string, hasAnswered: boolean, health: Health | undefined): Generator<Diagnosis> {
  const { ok, note, unguarded, warning } = about(base);
  if (!hasAnswered)
    yield note(`mantlet serve does not answer at ${base}.`, `To guard model calls, run: ${START_GATEWAY}`);
  else if (!health)
    yield warning(`What answers at ${base} is not mantlet serve.`, 'Give the right address with --url.');
  if (!health) return;
  yield ok(`mantlet serve ${health.version} answers at ${base}, in ${health.mode} mode.`);
  if (health.mode === 'shadow') yield inShadowMode(base, 'Start it in balanced or strict mode.');
  if (health.policy?.isEditRejected)
    yield warning(
      'It has rejected an edit of its policy file, and keeps the last good policy.',
      "Correct the file. The server's log names the line, and its console has the error.",
    );
  if (!health.gateway)
    yield note('It serves the API only, with no gateway.', 'Start it with --upstream URL.');
  else if (health.unguarded === 'flag')
    yield unguarded(
      'The gateway flags and passes on what it cannot see: history kept by the provider, and tools that the provider runs.',
      'Start it with --unguarded refuse.',
    );
}

export async function checkGateway(base: string, environment: Environment): Promise<Diagnosis[]> {
  const signal = AbortSignal.timeout(HEALTH_TIMEOUT_MS);
  const response = await sendRequest(new URL(`${base}/healthz`), { signal }).catch(() => undefined);
  const health = response && healthSchema.safeParse(await json(response).catch(() => undefined)).data;
  const server = new URL(base);
  const providers = PROVIDERS.flatMap(({ name, variable, keys, path }) => {
    const { ok, unguarded, warning } = about(variable);
    const value = environment[variable];
    const key = keys.find((candidate) => environment[candidate]);
    const fix = `Set ${variable}=${base}${path}${health?.gateway ? '' : `, and run: ${START_GATEWAY}`}`;
    if (!value && !key) return [];
    if (!value)
      return unguarded(`${key} is set and ${variable} is not, so calls go straight to ${name}.`, fix);
    // Only the origin is shown, since the rest of a URL may hold a key.
    const url = parseUrl(value);
    if (!url) return unguarded(`${variable} is not an http:// or https:// address.`, fix);
    const pointsAt = `${variable} points at`;
    if (originOf(url) !== originOf(server))
      return unguarded(`${pointsAt} ${url.origin}, not at the gateway.`, fix);
    if (!health?.gateway)
      return warning(`${pointsAt} ${base}, where no gateway answers.`, `Run: ${START_GATEWAY}`);
    if (url.pathname.replace(/\/$/, '') !== base.slice(server.origin.length) + path)
      return warning(`${pointsAt} the gateway, but not at the path that ${name}'s SDK needs.`, fix);
    if (health.mode === 'shadow')
      return unguarded(`${pointsAt} the gateway, which holds no call.`, ENFORCE_FIX);
    return ok(`${pointsAt} the gateway.`);
  });
  return [...checkServer(base, response !== undefined, health), ...providers];
}
