import { z } from 'zod';
import type { Environment } from '../../../util/files/index.ts';
import { exceededLimit, isRecord, type JsonObject, withTimeout } from '../../../util/index.ts';
import type { TargetVersion } from './config.ts';
import { HEALTH_TIMEOUT_MS, type TargetDriver } from './driver.ts';
import { type ModuleMessage, ModuleProcess } from './module-process.ts';
import { addTokenCounts, REPLY_LIMITS, TargetError, type TargetReply } from './reply.ts';
import type { ToolServer } from './tool-server.ts';

const replySchema = z.object({ text: z.string(), refusal: z.boolean(), usage: z.looseObject({}) }).partial();

function replyOf(returned: unknown): TargetReply {
  const given = typeof returned === 'string' ? { text: returned } : returned;
  const { text, refusal, usage } = replySchema.safeParse(given).data ?? {};
  if (text === undefined && !refusal)
    throw TargetError.invalid('the agent returned neither text nor { text, refusal, usage }');
  return { text: text ?? '', calls: [], isRefusal: refusal, tokens: usage && addTokenCounts(usage) };
}

/** Opens one conversation with the process. It has one request open at a time. */
function connect(child: ModuleProcess, server?: ToolServer) {
  let pending: { resolve(reply: unknown): void; reject(error: unknown): void } | undefined;
  const conversation = child.open((message) => receive(message).catch((error) => pending?.reject(error)));

  async function receive(message: ModuleMessage): Promise<void> {
    if (message.type === 'exited') throw TargetError.unreachable("the agent's process ended");
    if (exceededLimit(message, REPLY_LIMITS)) throw TargetError.tooLarge();
    if (message.type === 'call') {
      const { call, name: tool, args: given = {} } = message;
      const args = isRecord(given) ? (given as JsonObject) : JSON.stringify(given);
      const results = await server?.answer({ text: '', calls: [{ id: '', tool, args }] });
      return child.send({ type: 'result', call, result: results?.[0] });
    }
    if (message.type === 'reply') pending?.resolve(message.reply);
    if (message.type === 'failed') {
      const thrown = /^\w{0,40}Error$/.test(message.kind) ? message.kind : 'an error';
      pending?.reject(TargetError.unreachable(`the agent threw ${thrown}, which is in the log`));
    }
    pending = undefined;
  }

  async function request(type: 'turn' | 'health', turn: object): Promise<unknown> {
    await child.ready.catch(() =>
      Promise.reject(TargetError.unreachable('the agent could not be loaded again')),
    );
    if (child.isStopped) throw TargetError.unreachable("the agent's process ended");
    return new Promise((resolve, reject) => {
      pending = { resolve, reject };
      child.send({ type, conversation, turn });
    });
  }

  return { request, close: () => child.end(conversation, { isBusy: pending !== undefined }) };
}

/** Drives a target that is a local module. It is loaded now, so that a broken file stops the run before it starts. */
export async function moduleDriver(target: TargetVersion, environment: Environment): Promise<TargetDriver> {
  const { location, version, options } = target;
  let child = new ModuleProcess(location, environment);
  await child.ready;

  /** The process is restarted, so that a case which ended it does not fail the later ones. */
  function runningProcess(): ModuleProcess {
    if (child.isStopped) child = new ModuleProcess(location, environment);
    return child;
  }

  return {
    async checkHealth() {
      const { request, close } = connect(runningProcess());
      const late = TargetError.unreachable(`health() took over ${HEALTH_TIMEOUT_MS / 1000} s`);
      await withTimeout(HEALTH_TIMEOUT_MS, () => request('health', { version, options }))
        .catch((error) => Promise.reject(error instanceof TargetError ? error : late))
        .finally(close);
    },
    open({ initialState, server }) {
      const { request, close } = connect(runningProcess(), server);
      async function send(message: string): Promise<void> {
        const turn = { message, version, options, initialState, tools: server.listTools() };
        await server.record(replyOf(await request('turn', turn)));
      }
      return { send, close };
    },
    close: () => child.stop(),
  };
}
