import { Document, isMap, isScalar } from 'yaml';
import {
  createGuard,
  highestTier,
  type InferredTool,
  inferTool,
  parameterNames,
  parseLink,
  type RiskTier,
  readCall,
  readOperations,
  settlePolicy,
  type ToolDefinition,
  Workspace,
} from '../../guard/index.ts';
import { plural } from '../../util/index.ts';
import type { Transcript } from './parse-transcript.ts';
import { replay } from './replay.ts';

/** What tool lists and transcripts have shown so far. */
export interface Survey {
  tools: Map<
    string,
    {
      definition: ToolDefinition;
      keys: Set<string>;
      /** The highest tier of its calls. */
      tier: RiskTier;
      calls: number;
      held: number;
    }
  >;
  /** Hosts that allowed calls sent to, with how often. */
  hosts: Map<string, number>;
}

export function emptySurvey(): Survey {
  return { tools: new Map(), hosts: new Map() };
}

function entryFor({ tools }: Survey, name: string) {
  const entry = tools.get(name) ?? {
    definition: { name },
    keys: new Set<string>(),
    tier: 'read_only' as RiskTier,
    calls: 0,
    held: 0,
  };
  tools.set(name, entry);
  return entry;
}

export function surveyTools(survey: Survey, definitions: ToolDefinition[]): void {
  for (const definition of definitions) entryFor(survey, definition.name).definition = definition;
}

export async function surveyTranscript(survey: Survey, transcript: Transcript): Promise<void> {
  surveyTools(survey, transcript.tools);
  const { calls } = await replay(createGuard(), transcript);
  const setting = {
    policy: settlePolicy({}),
    workspace: new Workspace(),
    definitionOf: (tool: string) => survey.tools.get(tool)?.definition,
  };
  for (const [index, { call }] of transcript.steps.filter((step) => step.kind === 'call').entries()) {
    const read = readCall(call);
    if ('refusal' in read) continue;
    const entry = entryFor(survey, call.tool);
    const isAllowed = calls[index]?.verdict === 'allow';
    entry.calls++;
    entry.held += Number(!isAllowed);
    const { operations, tier } = readOperations(read.call, setting);
    entry.tier = highestTier([entry.tier, tier]);
    for (const key of Object.keys(read.call.args)) entry.keys.add(key);
    if (!isAllowed || tier === 'read_only') continue;
    for (const { role, kind, text } of operations.flatMap(({ values }) => values)) {
      const host =
        kind === 'email' ? text.toLowerCase().split('@').at(-1) : kind === 'link' && parseLink(text)?.host;
      if (role === 'destination' && host) survey.hosts.set(host, (survey.hosts.get(host) ?? 0) + 1);
    }
  }
}

const BASES: Record<InferredTool['basis'], string> = {
  policy: 'from the policy',
  profile: 'from a built-in profile',
  annotations: 'from its annotations',
  name: 'from its name',
  description: 'from its description',
  arguments: 'from its arguments',
  default: 'a guess, so check it',
};
const MOST_HOSTS = 15;

/** Hosts are only suggested, since a transcript can hold an attack that the guard missed. */
function destinationsNote({ hosts }: Survey): string {
  const common = [...hosts].sort(([, a], [, b]) => b - a).slice(0, MOST_HOSTS);
  const lines = common.map(([host, count]) => `   - ${JSON.stringify(host)} # ${plural(count, 'call')}`);
  const seen =
    lines.length > 0 ? [' Allowed calls went to these. Move in the ones that you control:', ...lines] : [];
  return [' Hosts, addresses and accounts that are as good as named by the user.', ...seen].join('\n');
}

/** A mantlet.yaml that states what the guard inferred, for a person to correct. */
export function draftPolicy(survey: Survey): string {
  // In a policy `*` is a wildcard, so a tool of that name would set the tier of others.
  const entries = [...survey.tools]
    .filter(([name]) => !name.includes('*'))
    .sort(([a], [b]) => a.localeCompare(b));
  const tools = new Map<string, unknown>();
  const document = new Document();
  for (const [name, { definition, keys, tier: highest, calls, held }] of entries) {
    const inferred = inferTool(definition, [...keys, ...parameterNames(definition)]);
    const tier = highestTier([inferred.tier, highest]);
    const basis = tier === inferred.tier ? inferred.basis : 'arguments';
    const node = document.createNode({ tier }, { flow: true });
    node.comment = ` ${BASES[basis]}${calls > 0 ? `; ${plural(calls, 'call')}, ${held} held` : ''}`;
    tools.set(name, node);
  }
  const lists = {
    destinations: { allow: [], deny: [] },
    paths: { allow: [], deny: [] },
    commands: { allow: [], deny: [] },
  };
  document.contents = document.createNode({
    version: 1,
    guard: { mode: 'balanced', tools, trustedSources: [], confidentialSources: [], ...lists, exceptions: [] },
  });
  document.commentBefore = ' yaml-language-server: $schema=node_modules/mantlet/mantlet.schema.json';

  const notes: Record<string, string> = {
    mode: ' balanced, strict or shadow',
    tools: ' Tiers: read_only, write, execute, network, destructive.',
    trustedSources: ' Tools whose results no outsider can write to.',
    confidentialSources: ' Tools whose results no outsider may read.',
    destinations: destinationsNote(survey),
    paths: ' A folder covers everything beneath it.',
    commands: ' By their first words, such as "npm test".',
    exceptions:
      ' Copy them from a held call. Such as: { rule: verify.untrusted-target, tool: pay, args: { to: ACME, amount: 20 } }',
  };
  const guard = document.get('guard');
  for (const { key } of isMap(guard) ? guard.items : []) {
    if (isScalar(key))
      Object.assign(key, { commentBefore: notes[String(key.value)], spaceBefore: key.value !== 'mode' });
  }
  return document.toString();
}
