import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../util/index.ts';
import { AgentContainer } from './agent-container.ts';
import { EgressProxy } from './egress/proxy.ts';
import type { ProxyContext } from './egress/upstream.ts';
import type { Engine } from './engine.ts';
import { SandboxError } from './errors.ts';
import { Gateway } from './gateway.ts';
import type { PinnedImage } from './images/pull.ts';
import { uniqueResourceName } from './orphans.ts';

const MAX_SOCKET_PATH_BYTES = 107;

export type SandboxObservations = Awaited<ReturnType<Sandbox['stopAgent']>>;

/**
 * Two containers and a proxy. The gateway container owns a network with no route out, and the agent's container joins
 * it. The gateway hands the agent's traffic over a Unix socket to the proxy, which runs in this process.
 */
export class Sandbox {
  private readonly name = uniqueResourceName();
  private readonly folder = join(tmpdir(), this.name);
  private readonly sockets = join(this.folder, 's');
  private readonly proxy: EgressProxy;
  private gateway: Gateway | undefined;
  private agent: AgentContainer | undefined;
  /** The Unix socket that leads to the agent's port. */
  readonly agentSocket = join(this.sockets, 'ingress.sock');

  constructor(
    private readonly engine: Engine,
    private readonly context: ProxyContext,
  ) {
    this.proxy = new EgressProxy(context);
  }

  /** Once this resolves, egress is restricted and recorded. */
  async startGateway(image: string): Promise<Gateway> {
    const { engine, name, sockets, context } = this;
    if (Buffer.byteLength(this.agentSocket) > MAX_SOCKET_PATH_BYTES || /[:,]/.test(this.agentSocket))
      throw new SandboxError(`${tmpdir()} cannot hold the sandbox's sockets.`, {
        hint: 'Set TMPDIR to /tmp.',
      });
    mkdirSync(this.folder, { mode: 0o700 });
    mkdirSync(sockets);
    // The gateway has no capability that overrides permissions. The parent folder keeps other users out.
    chmodSync(sockets, 0o777);
    await this.proxy.listen(join(sockets, 'egress.sock'));
    this.gateway = new Gateway(engine, { image, name: `${name}-gateway`, sockets, context });
    await this.gateway.start();
    return this.gateway;
  }

  startAgent(gateway: Gateway, image: PinnedImage, environment: Record<string, string>): AgentContainer {
    const { engine, name, folder } = this;
    this.agent = new AgentContainer(engine, { name: `${name}-agent`, image, folder, environment, gateway });
    return this.agent;
  }

  /** Stops the agent before its traffic is read, so that nothing happens after the last reading. */
  async stopAgent(agent: AgentContainer) {
    const result = await agent.stop();
    const { log } = this.context;
    const listing = await this.gateway?.listFlows().catch(messageOf);
    await this.proxy.close();
    if (typeof listing !== 'object')
      return { ...result, traffic: log.entries, unlisted_attempts: log.unlisted, problem: listing };
    this.proxy.addFlows(listing.flows);
    return { ...result, traffic: log.entries, unlisted_attempts: log.unlisted + listing.unlisted };
  }

  async remove(): Promise<void> {
    try {
      await Promise.all([this.agent?.remove(), this.gateway?.stop(), this.proxy.close()]);
      if (this.gateway) await this.engine.remove(`${this.name}-gateway`);
    } finally {
      rmSync(this.folder, { recursive: true, force: true });
    }
  }
}
