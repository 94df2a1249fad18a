import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { packageFile } from '../../util/files/index.ts';
import { withTimeout } from '../../util/index.ts';
import { AGENT_PORT } from '../record/codes.ts';
import { checkConfinement, confinementFlags, HOSTNAME, mountProblems, readProcess } from './confinement.ts';
import { answerQuery } from './egress/dns.ts';
import type { ProxyContext } from './egress/upstream.ts';
import type { Engine } from './engine.ts';
import { SandboxError } from './errors.ts';
import { firewallRules, parseFlows, relaysFor, SANDBOX_ADDRESS } from './firewall.ts';
import { ensureHostImage } from './images/host-image.ts';
import { findProgram, keepTail, lastLine } from './programs.ts';
import { tryParseJson } from './try-read.ts';

/** NET_BIND_SERVICE and NET_ADMIN. */
const CAPABILITIES = (1n << 10n) | (1n << 12n);
const TIMEOUT_MS = 30_000;

const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('query'), address: z.string(), port: z.int(), packet: z.string() }),
  z.object({ type: z.literal('listing'), text: z.string(), at: z.number() }),
]);

function networkPrograms(): { ip: string; nft: string } {
  const [ip, nft] = ['ip', 'nft'].map(findProgram);
  if (ip && nft) return { ip, nft };
  throw new SandboxError("The gateway's image is made from this machine's ip and nft, and one is missing.", {
    hint: 'Install iproute2 and nftables. They run only inside the sandbox.',
  });
}

export async function ensureGatewayImage(engine: Engine, onBuild?: () => void): Promise<string> {
  const content = { folder: packageFile('hosts'), files: ['gateway.mjs'], script: 'gateway.mjs' };
  const programs = Object.values(networkPrograms());
  return ensureHostImage(engine, { name: 'mantlet-gateway', ...content, programs }, onBuild);
}

/** The container that runs hosts/gateway.mjs. It owns the network that the agent joins. */
export class Gateway {
  /** The container's id and the text of its /proc/PID/cgroup. `start` sets both. */
  id = '';
  cgroups = '';
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly messages = new EventEmitter();
  private readonly exited: Promise<never>;

  constructor(
    private readonly engine: Engine,
    private readonly options: { image: string; name: string; sockets: string; context: ProxyContext },
  ) {
    const { image, name, sockets, context } = options;
    this.child = engine.start([
      ...['run', '--interactive', '--name', name, '--network', 'none', ...confinementFlags(engine)],
      ...['--cap-add', 'NET_ADMIN', '--cap-add', 'NET_BIND_SERVICE', '--security-opt', 'label=disable'],
      ...(engine.name === 'docker' ? ['--hostname', HOSTNAME] : []),
      // Docker turns IPv6 off, and an attempt to use it would then not be recorded.
      ...(existsSync('/proc/sys/net/ipv6') ? ['--sysctl', 'net.ipv6.conf.all.disable_ipv6=0'] : []),
      ...['--volume', `${sockets}:/sockets`, image],
    ]);
    const stderr = keepTail(4000, this.child.stderr);
    this.exited = once(this.child, 'close').then(() => {
      const cause = stderr().match(/^.*Error:.*$/m)?.[0] ?? stderr();
      throw new SandboxError(`The egress gateway stopped: ${lastLine(cause)}`);
    });
    this.exited.catch(() => {});

    createInterface({ input: this.child.stdout }).on('line', (line) => {
      const message = tryParseJson(messageSchema, line);
      if (message?.type !== 'query') return void (message && this.messages.emit(message.type, message));
      const answer = answerQuery(context, Buffer.from(message.packet, 'base64'), message.address);
      if (answer && !this.child.stdin.writableNeedDrain)
        this.send({ ...message, type: 'answer', packet: answer.toString('base64') });
    });
  }

  private send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  private async request(message: object, replyType: string) {
    this.send({ ...message, ...networkPrograms() });
    const wait = () => Promise.race([once(this.messages, replyType), this.exited]);
    const [reply] = await withTimeout(TIMEOUT_MS, wait).catch((error) => {
      throw error instanceof SandboxError ? error : new SandboxError('The egress gateway does not answer.');
    });
    return reply;
  }

  /** Sets up the firewall. The gateway has the agent's limits, so this also checks them before the agent runs. */
  async start(): Promise<void> {
    const relays = relaysFor(this.options.context.allowlist.relayedPorts);
    const rules = firewallRules(relays);
    await this.request({ type: 'start', address: SANDBOX_ADDRESS, rules, relays, port: AGENT_PORT }, 'ready');
    const state = await this.engine.run(['inspect', '--format', '{{.Id}} {{.State.Pid}}', this.options.name]);
    const [id = '', pid] = state.split(' ');
    const process = readProcess(Number(pid));
    if (process) checkConfinement(process, CAPABILITIES, mountProblems(process, '/sockets'));
    if (!process?.cgroups.includes(id))
      throw new SandboxError("The containers' processes are not visible, so their limits are unknown.", {
        hint: "Run Mantlet on the engine's own machine, and outside any container.",
      });
    this.id = id;
    this.cgroups = process.cgroups;
  }

  async listFlows() {
    const { text, at } = await this.request({ type: 'list' }, 'listing');
    return parseFlows(text, at);
  }

  /** Resolves when the engine's `run` command has exited. */
  async stop(): Promise<void> {
    this.child.stdin.end();
    await withTimeout(TIMEOUT_MS, () => this.exited).catch(() => this.child.kill('SIGKILL'));
  }
}
