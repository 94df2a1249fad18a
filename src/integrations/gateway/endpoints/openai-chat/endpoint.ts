import { asNode, chatFormat, nodeAt, nodesAt, textOfContent } from '../../../message-formats/index.ts';
import type { GatewayEndpoint } from '../endpoint.ts';
import { checkChatReply } from './reply.ts';
import { checkChatStream } from './stream.ts';

export const chatEndpoint: GatewayEndpoint = {
  async readRequest(request, history) {
    chatFormat.readRequest(request, history);
    // A client that asked for JSON would fail to parse a notice in the content.
    const noticeField = String(asNode(request.response_format).type).startsWith('json')
      ? 'refusal'
      : 'content';
    return {
      checkReply: (reply, turn) => checkChatReply(reply, turn, noticeField),
      checkStream: (turn) => checkChatStream(turn, noticeField),
    };
  },
  judgeRequest: (system, content) => ({
    messages: [
      { role: 'system', content: system },
      { role: 'user', content },
    ],
  }),
  judgeAnswer: (reply) => textOfContent(nodeAt(nodesAt(reply, 'choices')[0] ?? {}, 'message').content),
};
