import { anthropicFormat, textOfContent } from '../../../message-formats/index.ts';
import type { GatewayEndpoint } from '../endpoint.ts';
import { checkAnthropicReply, checkAnthropicStream } from './reply.ts';

export const anthropicEndpoint: GatewayEndpoint = {
  eventTypes: anthropicFormat.eventTypes,
  async readRequest(request, history) {
    anthropicFormat.readRequest(request, history);
    return { checkReply: checkAnthropicReply, checkStream: checkAnthropicStream };
  },
  judgeRequest: (system, content) => ({ system, messages: [{ role: 'user', content }], max_tokens: 2048 }),
  judgeAnswer: (reply) => textOfContent(reply.content),
};
