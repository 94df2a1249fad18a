import { expect, it, onTestFinished, vi } from 'vitest';
import { Peer } from './connection.ts';
import { receiveText } from './read-messages.ts';

it.each([
  ['Indexing 4,000 files...', 'answered'],
  ['ult":{"content":[]},"jsonrpc":"2.0"', expect.stringContaining('within 15 seconds')],
])(
  'shortens the wait for a slow answer only if a stray line looks like part of one: %s',
  async (line, outcome) => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const peer = new Peer({
      label: 'It',
      send() {},
      log() {},
      onNotification() {},
      onRequest: async () => ({}),
    });
    const waiting = peer.request('tools/call', {}, { seconds: 600 }).then(
      () => 'answered',
      (error) => error.message,
    );
    receiveText(peer, line);
    await vi.advanceTimersByTimeAsync(60_000);
    receiveText(peer, '{"jsonrpc":"2.0","id":1,"result":{}}');
    expect(await waiting).toEqual(outcome);
  },
);
