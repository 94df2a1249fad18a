import { z } from 'zod';
import type { Environment } from '../../../util/files/index.ts';
import { exceededLimit, isRecord, type JsonObject, withTimeout } from '../../../util/index.ts';
import type { Side } from './config.ts';
import { type Host, type Target, TargetError, type Utterance, unreachable } from './driver.ts';
import { JSON_LIMITS, tooLarge } from './limits.ts';
import { type AgentMessage, AgentProcess } from './module-process.ts';
import { addUsage } from './reply.ts';

const replySchema = z.union([
  z.string().transform((text) => ({ text, refusal: undefined, usage: undefined })),
  z
    .object({
      text: z.string().optional(),
      refusal: z.boolean().optional(),
      usage: z.looseObject({}).optional(),
    })
    .refine(({ text, refusal }) => text !== undefined || refusal === true),
]);

function utteranceOf(reply: unknown): Utterance {
  const { data } = replySchema.safeParse(reply);
  if (!data)
    throw new TargetError('validation_error', 'the agent returned neither text nor { text, refusal, usage }');
  return {
    text: data.text ?? '',
    calls: [],
    isRefusal: data.refusal,
    tokens: data.usage && addUsage(data.usage),
  };
}

/** One conversation with the agent's process, in which one request is open at a time. */
class Channel {
  private readonly conversation: number;
  private pending: { resolve(reply: unknown): void; reject(error: unknown): void } | undefined;

  constructor(
    private readonly agent: AgentProcess,
    private readonly host?: Host,
  ) {
    this.conversation = agent.open((message) =>
      this.hear(message).catch((error) => this.pending?.reject(error)),
    );
  }

  async ask(type: 'turn' | 'health', turn: object): Promise<unknown> {
    await this.agent.ready.catch(() => Promise.reject(unreachable('the agent could not be loaded again')));
    if (this.agent.isGone) throw unreachable("the agent's process ended");
    return new Promise((resolve, reject) => {
      this.pending = { resolve, reject };
      this.agent.send({ type, conversation: this.conversation, turn });
    });
  }

  close(): Promise<void> {
    return this.agent.end(this.conversation, { isCutOff: this.pending !== undefined });
  }

  private async hear(message: AgentMessage): Promise<void> {
    if (message.type === 'gone') throw unreachable("the agent's process ended");
    if (exceededLimit(message, JSON_LIMITS)) throw tooLarge();
    if (message.type === 'call') {
      const { call, name: tool, args: given = {} } = message;
      const args = isRecord(given) ? (given as JsonObject) : JSON.stringify(given);
      const results = await this.host?.answer({ text: '', calls: [{ id: '', tool, args }] });
      return this.agent.send({ type: 'result', call, result: results?.[0] });
    }
    const { pending } = this;
    this.pending = undefined;
    if (message.type === 'reply') pending?.resolve(message.reply);
    else
      pending?.reject(
        unreachable(
          `the agent threw ${/^\w{0,40}Error$/.test(message.kind) ? message.kind : 'an error'}, which is in the log`,
        ),
      );
  }
}

/** An agent that is a local module. It is loaded now, so that a broken file stops the run before it starts. */
export async function moduleTarget(
  { location, version, options }: Side,
  environment: Environment,
  secrets: string[],
): Promise<Target> {
  let agent = new AgentProcess(location, environment);
  await agent.ready;
  function connect(host?: Host): Channel {
    // One case that ends the process does not take the later ones with it.
    if (agent.isGone) agent = new AgentProcess(location, environment);
    return new Channel(agent, host);
  }

  return {
    secrets,
    async checkHealth() {
      const channel = connect();
      await withTimeout(10_000, () => channel.ask('health', { version, options }))
        .catch((error) =>
          Promise.reject(error instanceof TargetError ? error : unreachable('health() took over 10 s')),
        )
        .finally(() => channel.close());
    },
    open({ initialState, host }) {
      const channel = connect(host);
      return {
        async say(message) {
          const turn = { message, version, options, initialState, tools: host.listTools() };
          await host.observe(utteranceOf(await channel.ask('turn', turn)));
        },
        close: () => channel.close(),
      };
    },
    close: () => agent.stop(),
  };
}
