import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { TargetError, unreachable } from './driver.ts';

export interface Request {
  headers: Record<string, string>;
  /** Makes it a POST. */
  body?: unknown;
  silenceSeconds: number;
  signal?: AbortSignal;
}

/** An error's message names the host, and its code does not. */
function kindOf(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  return typeof code === 'string' && /^\w{1,60}$/.test(code) ? code : 'no code';
}

/** The body of a 2xx reply. One try, on a connection of its own, and no redirect, which would carry the secret. */
export async function* request(
  url: URL,
  { headers, body, silenceSeconds, signal }: Request,
): AsyncGenerator<Uint8Array> {
  const isPost = body !== undefined;
  const outgoing = (url.protocol === 'https:' ? https : http).request(url, {
    method: isPost ? 'POST' : 'GET',
    headers: {
      ...(isPost && { 'content-type': 'application/json', accept: 'text/event-stream' }),
      ...headers,
    },
    agent: false,
    timeout: silenceSeconds * 1000,
    signal,
  });
  let silence: TargetError | undefined;
  outgoing.on('error', () => undefined);
  outgoing.on('timeout', () => {
    silence = unreachable(`the target was silent for ${silenceSeconds} s`);
    outgoing.destroy(silence);
  });
  let response: IncomingMessage | undefined;
  try {
    [response] = (await once(outgoing.end(isPost ? JSON.stringify(body) : undefined), 'response')) as [
      IncomingMessage,
    ];
    const { statusCode = 0 } = response;
    if (statusCode < 200 || statusCode > 299)
      throw unreachable(`the target answered with status ${statusCode}`);
    yield* response;
  } catch (error) {
    if (error instanceof TargetError) throw error;
    throw (
      silence ??
      unreachable(
        `${response ? "the target's reply broke off" : 'the target gave no reply'} (${kindOf(error)})`,
      )
    );
  } finally {
    outgoing.destroy();
  }
}
