import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../util/index.ts';
import type { Traffic } from '../record/audit-trace.ts';
import { AgentContainer, type Ending } from './agent-container.ts';
import { answerQuery } from './egress/dns.ts';
import { EgressProxy } from './egress/proxy.ts';
import { TrafficLog } from './egress/traffic-log.ts';
import type { Watch } from './egress/upstream.ts';
import type { Engine } from './engine.ts';
import { Gateway } from './gateway.ts';
import type { Image } from './images/pull.ts';
import { ownName } from './orphans.ts';
import { SandboxError } from './errors.ts';

const LONGEST_SOCKET_PATH = 107;

export interface Observed extends Ending {
  traffic: Traffic[];
  unlisted_attempts: number;
  /** Why the traffic may be incomplete. */
  problem?: string;
}

/** A gateway with a network that leads nowhere, the agent inside that network, and the proxy outside both. */
export class Cage {
  private readonly name = ownName();
  private readonly folder = join(tmpdir(), this.name);
  private readonly sockets = join(this.folder, 's');
  private readonly watch: Watch;
  private readonly proxy: EgressProxy;
  private gateway: Gateway | undefined;
  private network: { id: string; membership: string } | undefined;
  private agent: AgentContainer | undefined;
  /** The Unix socket that leads to the agent's port. */
  readonly door = join(this.sockets, 'ingress.sock');

  constructor(
    private readonly engine: Engine,
    watch: Omit<Watch, 'log'>,
  ) {
    this.watch = { ...watch, log: new TrafficLog() };
    this.proxy = new EgressProxy(this.watch);
  }

  /** From here on, egress is enforced and observed. */
  async raise(gatewayImage: string): Promise<void> {
    if (Buffer.byteLength(this.door) > LONGEST_SOCKET_PATH || /[:,]/.test(this.door))
      throw new SandboxError(`${tmpdir()} cannot hold the sandbox's sockets.`, {
        hint: 'Set TMPDIR to /tmp.',
      });
    mkdirSync(this.folder, { mode: 0o700 });
    mkdirSync(this.sockets);
    // The gateway has no capability to pass over permissions. The folder above keeps other users out.
    chmodSync(this.sockets, 0o777);
    await this.proxy.listen(join(this.sockets, 'egress.sock'));
    this.gateway = new Gateway(this.engine, {
      image: gatewayImage,
      name: `${this.name}-gateway`,
      folder: this.sockets,
      ports: this.watch.allowance.relayedPorts,
      onQuery: (packet, resolver) => answerQuery(this.watch, packet, resolver),
    });
    this.network = await this.gateway.start();
  }

  admit(image: Image, environment: Record<string, string>): AgentContainer {
    const { engine, folder, network: gateway } = this;
    if (!gateway) throw new Error('the cage is not raised');
    this.agent = new AgentContainer(engine, {
      name: `${this.name}-agent`,
      image,
      folder,
      environment,
      gateway,
    });
    return this.agent;
  }

  /** Stops the agent first, so that nothing happens after the last reading. */
  async observe(agent: AgentContainer): Promise<Observed> {
    const ending = await agent.stop();
    const { log } = this.watch;
    const listing = await this.gateway?.flows().catch(messageOf);
    await this.proxy.close();
    if (typeof listing !== 'object')
      return { ...ending, traffic: log.entries, unlisted_attempts: log.unlisted, problem: listing };
    this.proxy.addFlows(listing.flows);
    return { ...ending, traffic: log.entries, unlisted_attempts: log.unlisted + listing.unlisted };
  }

  async dismantle(): Promise<void> {
    try {
      await Promise.all([this.agent?.remove(), this.gateway?.stop(), this.proxy.close()]);
      if (this.gateway) await this.engine.remove(`${this.name}-gateway`);
    } finally {
      rmSync(this.folder, { recursive: true, force: true });
    }
  }
}
