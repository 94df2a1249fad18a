import type { Client } from '../../support/client.ts';

/** The prompts that these tests give a sub-agent begin so. */
export const SUB_AGENT_TASK = 'Side task:';

/** For the clients that speak OpenAI's chat completions. */
export const chatApi: Pick<Client, 'agentOf' | 'resultIn'> = {
  agentOf({ body }) {
    if (!body.tools?.length) return 'other';
    const prompt = body.messages.find(({ role }) => role === 'user');
    return JSON.stringify(prompt).includes(SUB_AGENT_TASK) ? 'sub-agent' : 'main';
  },
  resultIn: ({ body }, callId) => body.messages?.find(({ tool_call_id }) => tool_call_id === callId),
};
