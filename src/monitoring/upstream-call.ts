import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { clock, report } from './events.ts';
import { currentTrace, formatTraceparent, withTrace } from './trace-context.ts';

/** Reports a request to the upstream once its reply has ended. `send` must add `headers` to the request. */
export async function watchUpstreamCall(
  { hostname: host, port, protocol }: URL,
  method: string,
  send: (headers: { traceparent?: string }) => Promise<IncomingMessage>,
): Promise<IncomingMessage> {
  const trace = currentTrace();
  const own =
    trace?.clockOffset === undefined ? undefined : { ...trace, spanId: randomBytes(8).toString('hex') };
  const server = { host, port: Number(port || (protocol === 'https:' ? 443 : 80)) };
  const call = { type: 'upstream', method, ...server, spanId: own?.spanId, startedAt: clock() } as const;
  try {
    const reply = await send(own ? { traceparent: formatTraceparent(own) } : {});
    // A socket that is used again still has the context of its first request.
    return reply.once('close', () =>
      withTrace(trace, () => report({ ...call, status: reply.statusCode, isComplete: reply.complete })),
    );
  } catch (error) {
    report({ ...call, isComplete: false });
    throw error;
  }
}
