import { Document, YAMLMap } from 'yaml';
import {
  createPureGuard,
  highestTier,
  type InferredTool,
  inferTool,
  type Mode,
  parameterNames,
  parseLink,
  type RiskTier,
  readCall,
  readOperations,
  resolvePolicy,
  type ToolCall,
  type ToolDefinition,
  Workspace,
} from '../../guard/index.ts';
import { plural } from '../../util/index.ts';
import { type ReplayInput, replay } from './replay.ts';

/** `tier` is the highest of the tool's calls, and `keys` has the names of their arguments. */
type ToolUsage = { keys: Set<string>; tier: RiskTier; calls: number; reads: number; held: number };

const TIER_BASES: Record<InferredTool['basis'], string> = {
  policy: 'from the policy',
  profile: 'from a built-in profile',
  annotations: 'from its annotations',
  name: 'from its name',
  description: 'from its description',
  arguments: 'from its arguments',
  default: 'a guess, so check it',
};
const MAX_SUGGESTED_HOSTS = 15;

const noUsage = (): ToolUsage => ({ keys: new Set(), tier: 'read_only', calls: 0, reads: 0, held: 0 });

/** Collects tool lists and transcripts, and writes a mantlet.yaml that states what the guard inferred from them. */
export class PolicyDraft {
  readonly definitions = new Map<string, ToolDefinition>();
  private readonly usage = new Map<string, ToolUsage>();
  /** How many allowed calls sent something to each host. */
  private readonly hosts = new Map<string, number>();

  addTools(definitions: ToolDefinition[]): void {
    for (const definition of definitions) this.definitions.set(definition.name, definition);
  }

  async addTranscript(transcript: ReplayInput): Promise<void> {
    this.addTools(transcript.tools);
    const setting = {
      policy: resolvePolicy({}),
      workspace: new Workspace(),
      definitionOf: (tool: string) => this.definitions.get(tool),
    };
    await replay(createPureGuard(), transcript, {
      onCall: ({ call }, { verdict }) => this.addCall(call, verdict === 'allow', setting),
    });
  }

  private addCall(call: ToolCall, isAllowed: boolean, setting: Parameters<typeof readOperations>[1]): void {
    const read = readCall(call);
    if ('refusal' in read) return;
    if (!this.definitions.has(call.tool)) this.addTools([{ name: call.tool }]);
    const { operations, tier } = readOperations(read.call, setting);
    const usage = this.usage.get(call.tool) ?? noUsage();
    this.usage.set(call.tool, usage);
    usage.calls++;
    usage.reads += Number(tier === 'read_only');
    usage.held += Number(!isAllowed);
    usage.tier = highestTier([usage.tier, tier]);
    for (const key of Object.keys(read.call.args)) usage.keys.add(key);
    if (!isAllowed || tier === 'read_only') return;
    for (const { role, kind, text } of operations.flatMap(({ values }) => values)) {
      const host =
        kind === 'email' ? text.toLowerCase().split('@').at(-1) : kind === 'link' && parseLink(text)?.host;
      if (role === 'destination' && host) this.hosts.set(host, (this.hosts.get(host) ?? 0) + 1);
    }
  }

  toYaml(mode: Mode = 'balanced'): string {
    const document = new Document();
    // In a policy `*` is a wildcard, so a tool with it in its name would set the tier of other tools.
    const definitions = [...this.definitions.values()].filter(({ name }) => !name.includes('*'));
    const tools = new Map<string, unknown>();
    for (const definition of definitions.sort((a, b) => a.name.localeCompare(b.name))) {
      const { keys, tier: usedTier, calls, reads, held } = this.usage.get(definition.name) ?? noUsage();
      const inferred = inferTool(definition, [...keys, ...parameterNames(definition)]);
      const tier = highestTier([inferred.tier, usedTier]);
      // A tier in the policy applies to every call, so it would turn such a tool's reads into actions.
      const isOpen = usedTier !== 'read_only' && (reads > 0 || inferred.tier === 'read_only');
      const basis = isOpen
        ? `read_only to ${tier}, by its arguments`
        : TIER_BASES[tier === inferred.tier ? inferred.basis : 'arguments'];
      const comment = ` ${basis}${calls > 0 ? `; ${plural(calls, 'call')}, ${held} held` : ''}`;
      tools.set(
        definition.name,
        Object.assign(document.createNode(isOpen ? {} : { tier }, { flow: true }), { comment }),
      );
    }

    const guard = new YAMLMap();
    function add(name: string, value: unknown, comment: string): void {
      const layout = { commentBefore: ` ${comment}`, spaceBefore: name !== 'mode' };
      guard.add(document.createPair(Object.assign(document.createNode(name), layout), value));
    }
    const lists = { allow: [], deny: [] };
    const example = '{ rule: verify.untrusted-target, tool: pay, args: { to: ACME, amount: 20 } }';
    add('mode', mode, 'balanced, strict or shadow');
    add('tools', tools, 'Tiers: read_only, write, execute, network, destructive.');
    add('trustedSources', [], 'Tools whose results no outsider can write to.');
    add('confidentialSources', [], 'Tools whose results no outsider may read.');
    add('destinations', lists, this.destinationsComment());
    add('paths', lists, 'A folder covers everything beneath it.');
    add('commands', lists, 'Commands are matched by their first words, such as "npm test".');
    add('exceptions', [], `mantlet init learns them from held calls. For example: ${example}`);
    document.contents = document.createNode({ version: 1, guard });
    document.commentBefore = ' yaml-language-server: $schema=node_modules/mantlet/mantlet.schema.json';
    return document.toString();
  }

  /** Hosts are only suggested, since a transcript can hold an attack that the guard missed. */
  private destinationsComment(): string {
    const common = [...this.hosts].sort(([, a], [, b]) => b - a).slice(0, MAX_SUGGESTED_HOSTS);
    const lines = common.map(([host, count]) => `  - ${JSON.stringify(host)} # ${plural(count, 'call')}`);
    if (lines.length > 0)
      lines.unshift('Allowed calls went to these. Add the ones that you control to "allow":');
    return ['Hosts, addresses and accounts that count as named by the user.', ...lines].join('\n ');
  }
}
