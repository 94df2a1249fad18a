import { expect, it, onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import type { SessionService } from '../../../sessions/index.ts';
import { openStore } from '../../../store/index.ts';
import { HeldCalls } from './held-calls.ts';
import type { KeyedItem } from './history-keys.ts';

it('keeps a held call for as long as its conversation goes on', async () => {
  const store = await openStore(scratchFolder(), {});
  onTestFinished(() => store.close().finally(vi.useRealTimers));
  const service = { state: await store.openState('a key'), digest: (text: string) => text };
  const heldCalls = new HeldCalls(service as SessionService, 60);
  const held = [{ tool: 'send_email', args: {} }];
  const items: KeyedItem[] = [{ key: 'read', item: { kind: 'call', call: { tool: 'get_ticket' } } }];
  const conversation = { hasRead: () => true };
  await heldCalls.remember(conversation, held, 'start', 'read');

  for (let request = 0; request < 3; request++) {
    vi.setSystemTime(Date.now() + 40 * 60_000);
    expect((await heldCalls.findUnread(conversation, items, ['start'])).size).toBe(0);
  }
  const moved = { hasRead: () => false };
  expect(await heldCalls.findUnread(moved, items, ['start'])).toEqual(new Map([['read', held]]));
});
