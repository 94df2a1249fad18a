import { z } from 'zod';
import { SERVE_DEFAULTS } from '../../../config/index.ts';
import type { Environment } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { shadowFinding } from './check-policy.ts';
import { type Finding, finding } from './result.ts';

const WAIT_MILLISECONDS = 2000;

const healthSchema = z.object({
  name: z.literal('mantlet'),
  version: z.string(),
  mode: z.string(),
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

/** `port` is the config file's. */
export function serverUrlOf(
  flag: string | undefined,
  { MANTLET_URL, MANTLET_PORT }: Environment,
  port = SERVE_DEFAULTS.port,
): URL {
  const url = parseUrl(flag ?? (MANTLET_URL || `http://127.0.0.1:${MANTLET_PORT || port}`));
  if (url) return url;
  const source = flag !== undefined ? '--url' : MANTLET_URL ? 'MANTLET_URL' : 'MANTLET_PORT';
  throw new MantletError(`${source} does not give an http:// or https:// address.`, {
    hint: `Give one such as --url http://127.0.0.1:${SERVE_DEFAULTS.port}.`,
  });
}

async function askHealth(base: string): Promise<Health | 'silent' | 'other'> {
  const options = { redirect: 'manual', signal: AbortSignal.timeout(WAIT_MILLISECONDS) } as const;
  const response = await fetch(`${base}/healthz`, options).catch(() => undefined);
  if (!response) return 'silent';
  return healthSchema.safeParse(await response.json().catch(() => undefined)).data ?? 'other';
}

function serverFindings(base: string, health: Health | 'silent' | 'other'): Finding[] {
  if (health === 'silent') {
    return [
      finding(
        'note',
        base,
        `mantlet serve does not answer at ${base}.`,
        'To guard model calls, run: mantlet serve --upstream URL',
      ),
    ];
  }
  if (health === 'other') {
    return [
      finding(
        'warning',
        base,
        `What answers at ${base} is not mantlet serve.`,
        'Give the right address with --url.',
      ),
    ];
  }
  const { version, mode, gateway, unguarded } = health;
  const findings = [
    finding('ok', base, `mantlet serve ${version} answers at ${base}, in ${mode} mode.`),
    mode === 'shadow' && shadowFinding(base, 'Start it in balanced or strict mode.'),
    !gateway &&
      finding('note', base, 'It serves the API only, with no gateway.', 'Start it with --upstream URL.'),
    gateway &&
      unguarded === 'flag' &&
      finding(
        'unguarded',
        base,
        'The gateway flags and passes on what it cannot see: history kept by the provider, and tools that the provider runs.',
        'Start it with --unguarded refuse.',
      ),
  ];
  return findings.filter((each) => each !== false);
}

function sameServer(a: URL, b: URL): boolean {
  const plain = ({ origin }: URL): string =>
    origin.replace(/\/\/(?:localhost|\[::1\])(?=:|$)/, '//127.0.0.1');
  return plain(a) === plain(b);
}

export async function checkGateway(server: URL, environment: Environment): Promise<Finding[]> {
  const base = server.origin + server.pathname.replace(/(?:(?:\/api)?\/v1)?\/?$/, '');
  const health = await askHealth(base);
  const live = typeof health === 'object' && health.gateway ? health : undefined;
  const providers = PROVIDERS.flatMap(({ name, variable, keys, path }): Finding[] => {
    const say = (status: Finding['status'], text: string, fix?: string) => [
      finding(status, variable, text, fix),
    ];
    const value = environment[variable];
    const key = keys.find((each) => environment[each]);
    const point = `Set ${variable}=${base}${path}${live ? '' : ', and run: mantlet serve --upstream URL'}`;
    if (!value) {
      return key
        ? say('unguarded', `${key} is set and ${variable} is not, so calls go straight to ${name}.`, point)
        : [];
    }
    // Only the origin is shown, since the rest of a URL may hold a key.
    const url = parseUrl(value);
    if (!url) return say('unguarded', `${variable} is not an http:// or https:// address.`, point);
    if (!sameServer(url, server))
      return say('unguarded', `${variable} points at ${url.origin}, not at the gateway.`, point);
    if (!live) {
      return say(
        'warning',
        `${variable} points at ${base}, where no gateway answers.`,
        'Run: mantlet serve --upstream URL',
      );
    }
    if (url.pathname.replace(/\/$/, '') !== base.slice(server.origin.length) + path) {
      return say(
        'warning',
        `${variable} points at the gateway, but not at the path that ${name}'s SDK needs.`,
        point,
      );
    }
    return live.mode === 'shadow'
      ? say(
          'unguarded',
          `${variable} points at the gateway, which holds no call.`,
          'Use balanced or strict mode.',
        )
      : say('ok', `${variable} points at the gateway.`);
  });
  return [...serverFindings(base, health), ...providers];
}
