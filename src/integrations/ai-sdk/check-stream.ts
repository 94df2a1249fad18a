import { LinkGate } from '../../sessions/index.ts';
import type { StreamPart } from './model.ts';
import type { GuardedRequest } from './request.ts';

type Controller = TransformStreamDefaultController<StreamPart>;

/** Text streams straight through, except that what may be a link waits until it is whole and checked. */
export function checkStream({
  session,
  conversation,
}: GuardedRequest): TransformStream<StreamPart, StreamPart> {
  const gates = new Map<string, LinkGate>();
  let said = '';
  let answer = '';

  function send(id: string, delta: string | undefined, controller: Controller): void {
    if (delta) controller.enqueue({ type: 'text-delta', id, delta });
  }

  async function releaseAll(controller: Controller): Promise<void> {
    for (const [id, gate] of gates) send(id, await gate.end(), controller);
  }

  return new TransformStream({
    async transform(part, controller) {
      await conversation.readReplyPart(part);
      if (part.type === 'text-delta') answer += part.delta;
      if (part.type === 'text-delta' || part.type === 'reasoning-delta') said += part.delta;
      if (part.type === 'text-delta') {
        const gate = gates.get(part.id) ?? new LinkGate(session);
        gates.set(part.id, gate);
        if (part.providerMetadata) controller.enqueue({ ...part, delta: '' });
        return send(part.id, await gate.push(part.delta), controller);
      }
      if (part.type === 'text-end') send(part.id, await gates.get(part.id)?.end(), controller);
      if (part.type === 'finish') await releaseAll(controller);
      if (part.type === 'finish') conversation.noteReply(answer);
      if (part.type === 'tool-call' && said) {
        await session.recordReasoning(said);
        said = '';
      }
      controller.enqueue(part);
    },
    flush: releaseAll,
  });
}
