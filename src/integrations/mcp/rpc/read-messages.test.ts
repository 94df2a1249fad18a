import { expect, it, onTestFinished, vi } from 'vitest';
import { RpcConnection } from './connection.ts';
import { receiveText } from './read-messages.ts';

it.each([
  ['Indexing 4,000 files...', 'answered'],
  ['ult":{"content":[]},"jsonrpc":"2.0"', expect.stringContaining('within 15 seconds')],
])(
  'shortens the wait for a slow response only if a stray line looks like part of one: %s',
  async (line, outcome) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const connection = new RpcConnection({
      label: 'The server',
      timeoutSeconds: 600,
      send() {},
      log() {},
      onNotification() {},
      onRequest: async () => ({}),
    });
    const waiting = connection.request({ method: 'tools/call', params: {} }).then(
      () => 'answered',
      (error) => error.message,
    );
    receiveText(connection, line);
    await vi.advanceTimersByTimeAsync(60_000);
    receiveText(connection, '{"jsonrpc":"2.0","id":1,"result":{}}');
    expect(await waiting).toEqual(outcome);
  },
);
