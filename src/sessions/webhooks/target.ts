import { createHmac } from 'node:crypto';
import type { Environment } from '../../util/files/index.ts';
import { sendRequest } from '../../util/http/index.ts';
import { httpUrlSchema, MantletError, withTimeout } from '../../util/index.ts';

/** The receiver. A chat tool's URL is itself a credential, so no message may quote it. */
export interface WebhookTarget {
  url: URL;
  /** Each signs every request, so that a receiver can change its secret with no gap. */
  keys: Buffer[];
}

export const ATTEMPT_TIMEOUT_MS = 15_000;
const MIN_KEY_BYTES = 24;
const SECRET_HINT = 'Generate one with: echo "whsec_$(openssl rand -base64 32)"';

function parseSecret(secret: string): Buffer {
  const base64 = secret.replace(/^whsec_/, '');
  const key = Buffer.from(base64, 'base64');
  if (key.toString('base64') === base64 && key.length >= MIN_KEY_BYTES) return key;
  const message = `MANTLET_WEBHOOK_SECRET is not "whsec_" followed by at least ${MIN_KEY_BYTES} bytes in base64.`;
  throw new MantletError(message, { hint: SECRET_HINT });
}

/**
 * Reads the receiver from the environment, and never from a config file, which may be a stranger's. It removes both
 * variables, so that no agent that this process starts inherits them.
 */
export function takeWebhookTarget(environment: Environment): WebhookTarget | undefined {
  const [url, secrets] = ['MANTLET_WEBHOOK_URL', 'MANTLET_WEBHOOK_SECRET'].map((name) => {
    const value = environment[name]?.trim();
    delete environment[name];
    delete process.env[name];
    return value;
  });
  if (!url) return undefined;
  if (!httpUrlSchema.safeParse(url).success)
    throw new MantletError('MANTLET_WEBHOOK_URL is not an http or https address.', {
      hint: 'Give one such as https://approvals.example/mantlet.',
    });
  if (!secrets)
    throw new MantletError('MANTLET_WEBHOOK_URL needs MANTLET_WEBHOOK_SECRET, which signs each request.', {
      hint: SECRET_HINT,
    });
  return { url: new URL(url), keys: secrets.split(/\s+/).map(parseSecret) };
}

/** The headers of the Standard Webhooks specification. */
function signedHeaders({ keys }: WebhookTarget, id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const sign = (key: Buffer) =>
    createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': keys.map((key) => `v1,${sign(key)}`).join(' '),
  };
}

export interface DeliveryFailure {
  /** A status or an error's code. An error's message could quote the address. */
  cause: string;
  retryAfterMs?: number;
}

/** Makes one attempt, and resolves to undefined if the receiver accepted it. It never rejects. */
export function postWebhook(
  target: WebhookTarget,
  { id, body }: { id: string; body: string },
  stop: AbortSignal,
): Promise<DeliveryFailure | undefined> {
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'mantlet',
    ...signedHeaders(target, id, body),
  };
  async function post(signal: AbortSignal): Promise<DeliveryFailure | undefined> {
    const response = await sendRequest(target.url, { method: 'POST', headers, body, signal });
    const { statusCode = 0 } = response.destroy();
    if (statusCode >= 200 && statusCode < 300) return undefined;
    const isRedirect = statusCode >= 300 && statusCode < 400;
    return {
      cause: `status ${statusCode}${isRedirect ? ', a redirect, which is not followed' : ''}`,
      retryAfterMs: Number(response.headers['retry-after']) * 1000 || undefined,
    };
  }
  return withTimeout(ATTEMPT_TIMEOUT_MS, post, stop).catch((error) => ({
    cause: typeof error?.code === 'string' ? error.code : `no answer in ${ATTEMPT_TIMEOUT_MS / 1000} s`,
  }));
}
