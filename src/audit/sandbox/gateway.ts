import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { packageFile } from '../../util/files/index.ts';
import { parseJson, withTimeout } from '../../util/index.ts';
import { AGENT_PORT } from '../record/audit.ts';
import { checkConfinement, readProcess } from './check-confinement.ts';
import { confinementFlags, HOSTNAME } from './confinement.ts';
import type { Engine } from './engine.ts';
import { flowsIn, OWN_ADDRESS, relaysFor, rulesFor } from './firewall.ts';
import { ensureHostImage } from './images/host-image.ts';
import { findProgram, lastLine } from './programs.ts';
import { SandboxError } from './errors.ts';

/** NET_BIND_SERVICE and NET_ADMIN. */
const CAPABILITIES = (1n << 10n) | (1n << 12n);
const PATIENCE = 30_000;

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

export function ensureGatewayImage(engine: Engine, onBuild?: () => void): Promise<string> {
  const content = { folder: packageFile('hosts'), files: ['gateway.mjs'], script: 'gateway.mjs' };
  return ensureHostImage(
    engine,
    { name: 'mantlet-gateway', ...content, programs: Object.values(networkPrograms()) },
    onBuild,
  );
}

export interface GatewayOptions {
  image: string;
  name: string;
  /** Holds the two sockets. */
  folder: string;
  /** Connections to these are handed to the auditor. */
  ports: number[];
  onQuery(packet: Buffer, resolver: string): Buffer | undefined;
}

/** The container of hosts/gateway.mjs. It owns the network that the agent will join. */
export class Gateway {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly messages = new EventEmitter();
  private readonly ended: Promise<never>;

  constructor(
    private readonly engine: Engine,
    private readonly options: GatewayOptions,
  ) {
    const { image, name, folder, onQuery } = options;
    this.child = engine.start([
      ...['run', '--interactive', '--name', name, '--network', 'none', ...confinementFlags(engine)],
      ...['--cap-add', 'NET_ADMIN', '--cap-add', 'NET_BIND_SERVICE', '--security-opt', 'label=disable'],
      ...(engine.name === 'docker' ? ['--hostname', HOSTNAME] : []),
      // Docker turns IPv6 off, and attempts over it would then leave no trace.
      ...(existsSync('/proc/sys/net/ipv6') ? ['--sysctl', 'net.ipv6.conf.all.disable_ipv6=0'] : []),
      ...['--volume', `${folder}:/cage`, image],
    ]);
    let errors = '';
    this.child.stderr.on('data', (text) => (errors = (errors + text).slice(-4000)));
    this.ended = once(this.child, 'close').then(() => {
      const cause = errors.match(/^.*Error:.*$/m)?.[0] ?? errors;
      throw new SandboxError(`The egress gateway stopped: ${lastLine(cause)}`);
    });
    this.ended.catch(() => {});

    createInterface({ input: this.child.stdout }).on('line', (line) => {
      const json = parseJson(line);
      const message = messageSchema.safeParse(json.ok && json.value).data;
      if (message?.type !== 'query') return void (message && this.messages.emit(message.type, message));
      const answer = onQuery(Buffer.from(message.packet, 'base64'), message.address);
      if (answer && !this.child.stdin.writableNeedDrain)
        this.send({ ...message, type: 'answer', packet: answer.toString('base64') });
    });
  }

  private send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  private async ask(message: object, answer: string): Promise<unknown> {
    this.send({ ...message, ...networkPrograms() });
    const wait = () => Promise.race([once(this.messages, answer), this.ended]);
    const [reply] = await withTimeout(PATIENCE, wait).catch((error) => {
      throw error instanceof SandboxError ? error : new SandboxError('The egress gateway does not answer.');
    });
    return reply;
  }

  /**
   * Raises the firewall. The gateway runs under the agent's limits, so it also shows that they hold before a stranger's
   * code has run. Gives its id and its control groups.
   */
  async start(): Promise<{ id: string; membership: string }> {
    const relays = relaysFor(this.options.ports);
    const setup = { ownAddress: OWN_ADDRESS, rules: rulesFor(relays), relays, agentPort: AGENT_PORT };
    await this.ask({ type: 'start', ...setup }, 'ready');
    const state = await this.engine.run(['inspect', '--format', '{{.Id}} {{.State.Pid}}', this.options.name]);
    const [id = '', pid] = state.split(' ');
    const process = readProcess(Number(pid));
    if (process) checkConfinement(process, { capabilities: CAPABILITIES, ownMounts: ['/cage'] });
    if (process?.membership.includes(id)) return { id, membership: process.membership };
    throw new SandboxError(
      "The containers' processes cannot be seen from here, so their limits are unknown.",
      {
        hint: "Run Mantlet on the engine's own machine, and outside any container.",
      },
    );
  }

  async flows(): Promise<ReturnType<typeof flowsIn>> {
    const { text, at } = (await this.ask({ type: 'list' }, 'listing')) as { text: string; at: number };
    return flowsIn(text, at);
  }

  /** Resolves once the engine has nothing more to do with the container. */
  async stop(): Promise<void> {
    this.child.stdin.end();
    await withTimeout(PATIENCE, () => this.ended).catch(() => this.child.kill('SIGKILL'));
  }
}
