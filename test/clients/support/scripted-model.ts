import { expect, onTestFinished } from 'vitest';
import { answerTo } from '../../support/mock-provider.ts';
import { mockServer } from '../../support/mock-server.ts';
import type { Client, ModelRequest, Reply, Script, Step } from './client.ts';

export const SUMMARY = 'The user asked for some work on this project, and it is under way.';

/** A scripted model on loopback. It makes each call of its script, whatever the results say. */
export async function scriptedModel(client: Client, cwd: string) {
  const scripts = { main: [] as Script, 'sub-agent': [] as Script };
  const callIds = new Map<Step, string>();
  let callCount = 0;
  const errors: unknown[] = [];
  onTestFinished(() => expect(errors).toEqual([]));

  function callOf(step: Step) {
    const id = `call_${++callCount}`;
    callIds.set(step, id);
    if ('delegate' in step) scripts['sub-agent'] = [...step.script, step.answer];
    const { tool, ...rest } = 'tool' in step ? step : client.toolUseOf(step, cwd);
    return { id, name: tool, ...rest };
  }

  async function replyTo(request: ModelRequest): Promise<Reply> {
    const agent = client.agentOf(request);
    const next = agent === 'other' ? SUMMARY : (scripts[agent].shift() ?? 'Done.');
    const move = typeof next === 'function' ? await next() : next;
    return typeof move === 'string' ? { text: move } : { calls: [move].flat().map(callOf) };
  }

  const { origin, requests } = await mockServer(async (request: ModelRequest) => {
    if (!request.body) return { status: 404, body: {} };
    // A script that throws fails the test, and must not leave the client waiting.
    const reply = await replyTo(request).catch((error): Reply => {
      errors.push(error);
      return { text: 'The script failed.' };
    });
    return (client.respond ?? answerTo)(request, reply);
  });
  return {
    origin,
    requests: requests as ModelRequest[],
    play(script: Script): void {
      scripts.main = [...script];
    },
    /** The moves that no request has asked for. */
    unplayed: (): Script => [...scripts.main, ...scripts['sub-agent']],
    /** What the model was given for the latest call of this step, as JSON text. Throws if it was given nothing. */
    resultOf(step: Step): string {
      const id = callIds.get(step) ?? '';
      const result = requests.map((request) => request.body && client.resultIn?.(request, id)).find(Boolean);
      if (!result) throw new Error(`The model got no result for ${JSON.stringify(step)}.`);
      return JSON.stringify(result);
    },
  };
}
