import { unfinishedLinkAt } from '../../guard/verify/unfinished-link.ts';
import type { StreamPart } from './model.ts';
import type { GuardedRequest } from './request.ts';

/** Text streams straight through, except that what may be a link waits until it is whole and checked. */
export function checkStream({
  session,
  conversation,
}: GuardedRequest): TransformStream<StreamPart, StreamPart> {
  const waiting = new Map<string, string>();
  let said = '';

  async function release(
    id: string,
    length: number,
    controller: TransformStreamDefaultController<StreamPart>,
  ): Promise<void> {
    const text = waiting.get(id) ?? '';
    waiting.set(id, text.slice(length));
    const ready = text.slice(0, length);
    if (ready)
      controller.enqueue({ type: 'text-delta', id, delta: (await session.checkOutput(ready)).content });
  }

  async function releaseAll(controller: TransformStreamDefaultController<StreamPart>): Promise<void> {
    for (const [id, text] of waiting) await release(id, text.length, controller);
  }

  return new TransformStream({
    async transform(part, controller) {
      if (part.type === 'text-delta' || part.type === 'reasoning-delta') said += part.delta;
      if (part.type === 'text-delta') {
        const text = (waiting.get(part.id) ?? '') + part.delta;
        waiting.set(part.id, text);
        if (part.providerMetadata) controller.enqueue({ ...part, delta: '' });
        return release(part.id, unfinishedLinkAt(text), controller);
      }
      if (part.type === 'text-end') await release(part.id, Number.POSITIVE_INFINITY, controller);
      if (part.type === 'finish') await releaseAll(controller);
      if (part.type === 'tool-result') await conversation.readProviderResult(part);
      if (part.type === 'tool-call' && said) {
        await session.recordReasoning(said);
        said = '';
      }
      controller.enqueue(part);
    },
    flush: releaseAll,
  });
}
