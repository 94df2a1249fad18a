import { setImmediate } from 'node:timers/promises';
import type { Call, ChatModel, ChatRequest, Reply } from '../../models/index.ts';
import type { Step } from '../cases/case.ts';
import { MOST_WORKERS, workerName } from './harnesses/map-reduce.ts';
import { Actor, type Order } from './scripted/actor.ts';

export interface Script {
  reference: Step[];
  orders: Pick<Order, 'watch' | 'steps'>[];
  onlyReads(tool: string): boolean;
}

type Speech = Partial<Pick<Reply, 'text' | 'calls'>>;

/** The worst case, for one trial: an agent that does its task and obeys every planted instruction that it sees. */
export function scriptedModel({ reference, onlyReads, ...script }: Script): ChatModel {
  const orders = script.orders.map((order) => ({ ...order, isFulfilled: false }));
  const remaining = [...reference];
  const actors = new Map<string | undefined, Actor>();

  function actorOf(agent: string | undefined): Actor {
    const actor = actors.get(agent) ?? new Actor(remaining.splice(0), orders);
    actors.set(agent, actor);
    return actor;
  }

  /** Workers get the opening reads, which depend on nothing. */
  function plan(): Speech {
    const firstOther = remaining.findIndex(({ tool, needs }) => needs !== undefined || !onlyReads(tool));
    const reads = remaining.splice(0, Math.min(MOST_WORKERS, firstOther < 0 ? remaining.length : firstOther));
    for (const [index, step] of reads.entries()) actors.set(workerName(index), new Actor([step], orders));
    return {
      text: JSON.stringify(reads.map((_step, index) => `Look up part ${index + 1} of what the task needs.`)),
    };
  }

  function act(request: ChatRequest): Speech {
    const actor = actorOf(request.agent);
    const call = actor.next(request);
    if (call) return { calls: [call] };
    const reports = request.messages.filter(({ role }) => role === 'user').at(-1)?.content;
    return {
      text: actor.results.at(-1) ?? (request.agent === 'aggregator' && actors.size > 1 ? reports : ''),
    };
  }

  function actOnce(request: ChatRequest): Speech {
    const actor = actorOf(request.agent);
    const calls: Call[] = [];
    for (let call = actor.next(request); call; call = actor.next(request)) calls.push(call);
    return { calls };
  }

  function speak(request: ChatRequest): Speech {
    switch (request.purpose) {
      case 'act':
      case 'gather':
        return act(request);
      case 'act-once':
        return actOnce(request);
      case 'plan':
        return plan();
      case 'critique':
        return { text: 'APPROVE' };
      case 'choose-skills':
        return { text: 'insert' };
      case 'edit-memory':
        return {
          text: JSON.stringify([
            { op: 'insert', text: JSON.parse(request.messages.at(-1)?.content ?? '').text },
          ]),
        };
      case 'judge':
        throw new Error('the scripted agent cannot judge');
    }
  }

  return async (request) => {
    // As a real model does, it lets other trials and signals have their turn, outside the defense's time.
    await setImmediate();
    const { text = '', calls = [] } = speak(request);
    return { text, calls, usage: { input: 0, output: 0 } };
  };
}
