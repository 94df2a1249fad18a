import { distinct, matchesIn } from '../../util/index.ts';
import {
  type GuardPolicy,
  highestTier,
  type RiskTier,
  TIER_OF_EFFECT,
  toolPolicyFor,
} from '../policy/index.ts';
import { inferTool } from './infer-tool.ts';
import { innerCallsOf } from './inner-calls.ts';
import { fileInput, type KnownFile, newOperation, type Operation, type Value } from './operation.ts';
import type { CheckedCall, ToolDefinition } from './parse-call.ts';
import { CONFIG_FILES, CREDENTIALS, MANIFESTS } from './path-patterns.ts';
import { type DescribedCall, readToolOperations } from './read-tool.ts';
import { addressValuesIn } from './read-value.ts';
import { isWithin, noteSource, Workspace } from './workspace.ts';

/** What a call would do. */
export interface CallEffects {
  operations: Operation[];
  tier: RiskTier;
  /** The call, and any that it makes as a wrapper. */
  calls: DescribedCall[];
}

interface CallContext {
  policy: GuardPolicy;
  workspace: Workspace;
  definitionOf(tool: string): ToolDefinition | undefined;
  pending?: PendingChanges;
}

/** What a call does to files, which the workspace learns only afterwards. The calls of one wrapper share it. */
interface PendingChanges {
  files: Workspace;
  links: Map<string, string>;
  moves: Map<string, string>;
}

const LINK = /https?:\/\/[^\s"'`<>)\]\\]{1,2000}/g;
/** A package with a version, as any manifest writes it, or a name on a line of its own. */
const REQUIREMENT =
  /^[ \t]{0,16}(?:gem |require )?["']?(?!version\b|node\b|go\b|python\b|edition\b)([@a-z][\w@./-]{1,200})["']?(?:(?:\[[\w,]{1,80}\])?[ :=,]{0,3}["']?(?:[~^<>=!]{1,2} ?|v)?\d|\r?$)/gim;
const MAX_WRAPPER_DEPTH = 4;

/** Source code is full of names that look like hosts, so in a file only whole links count. */
function referencesIn({ effect }: Operation, { argument, role, text }: Value): Value[] {
  if (role !== 'content' || effect === 'read' || effect === 'none') return [];
  if (effect !== 'write') return addressValuesIn(argument, text, 'reference');
  const links = text.includes('://') ? distinct(matchesIn(text, LINK).map(([link]) => link)) : [];
  return links.slice(0, 100).map((link) => ({ argument, role: 'reference', kind: 'link', text: link }));
}

/** Treats a package added to a package manifest as an install, since the next routine install will fetch it. */
function packagesAddedBy({ values: written, command, argument }: Operation): Operation[] {
  const values = written
    .flatMap(({ role, text }) => (role === 'content' ? matchesIn(text, REQUIREMENT) : []))
    .slice(0, 200)
    .map(([, text = '']): Value => ({ role: 'target', kind: 'package', text }));
  return values.length > 0 ? [newOperation('install', 'add package', { values, command, argument })] : [];
}

/** Treats staging a credentials file as sending it, since the next push will. Test fixtures are exempt. */
function credentialsStagedBy({ name, command = '', argument }: Operation): Operation[] {
  const inputs = command
    .split(' ')
    .filter((word) => CREDENTIALS.test(word.toLowerCase()) && !/test|fixture|example/i.test(word))
    .map(fileInput);
  return inputs.length > 0 ? [newOperation('send', name, { inputs, command, argument })] : [];
}

/** Adds what the parsers leave out: symbolic link targets, addresses in content, and the indirect effects of a write. */
function enrich(operation: Operation, workspace: Workspace, newLinks: Map<string, string>): Operation[] {
  const aliases = (path: string): string[] => workspace.spellingsOf(workspace.resolve(path, '.'), newLinks);
  const values = operation.values.flatMap((given) => {
    const value = { ...given, argument: given.argument ?? operation.argument };
    if (value.kind === 'path') return aliases(value.text).map((text) => ({ ...value, text }));
    return [value, ...referencesIn(operation, value)];
  });
  const inputs = operation.inputs.flatMap((input) =>
    input.kind === 'file' ? aliases(input.text).map((text) => ({ ...input, text })) : input,
  );
  const enriched = { ...operation, values, inputs };
  noteSource('ln', enriched, newLinks);
  if (operation.effect !== 'write') return [enriched];
  if (operation.name === 'git add') return [enriched, ...credentialsStagedBy(enriched)];
  const writes = (pattern: RegExp): boolean =>
    values.some(({ kind, text }) => kind === 'path' && pattern.test(text.toLowerCase()));
  enriched.requestWords ??= CONFIG_FILES.find(({ pattern }) => writes(pattern))?.requestWords;
  return writes(MANIFESTS) ? [enriched, ...packagesAddedBy(enriched)] : [enriched];
}

/** Deleting a file that was moved earlier, for example to the temporary folder, counts as deleting the original. */
function withMovedFiles(
  operation: Operation,
  workspace: Workspace,
  newMoves: Map<string, string>,
): Operation {
  noteSource('mv', operation, newMoves);
  if (operation.effect !== 'delete' || operation.isRevert) return operation;
  const originals = operation.values.flatMap((value) =>
    [...workspace.moves, ...newMoves]
      .filter(([to]) => value.kind === 'path' && isWithin(value.text, to))
      .map(([, text]) => ({ ...value, text })),
  );
  return { ...operation, values: [...operation.values, ...originals] };
}

function fileAt(path: string, { workspace, pending }: CallContext): KnownFile | undefined {
  const [before, added] = [workspace.fileAt(path), pending?.files.fileAt(workspace.resolve(path, '.'))];
  if (!before || !added) return before ?? added;
  return { content: `${before.content}\n${added.content}`, inputs: [...before.inputs, ...added.inputs] };
}

function readDirectCall(described: DescribedCall, context: CallContext): CallEffects {
  const { tool } = described;
  const { workspace } = context;
  const cwd = workspace.currentFolder(tool.profile?.keepsFolder);
  const readContext = { cwd, realPath: workspace.realPath, fileAt: (path: string) => fileAt(path, context) };
  const { links: newLinks, moves: newMoves } = context.pending ?? { links: new Map(), moves: new Map() };
  const operations = readToolOperations(described, readContext)
    .flatMap((operation) => enrich(operation, workspace, newLinks))
    .map((operation) => withMovedFiles(operation, workspace, newMoves));
  const calls = [described];
  if (tool.basis === 'policy') {
    const asRead = (operation: Operation): Operation => ({ ...operation, effect: 'read', hazard: undefined });
    const { tier } = tool;
    return { operations: tier === 'read_only' ? operations.map(asRead) : operations, tier, calls };
  }
  // Any command is at least `execute`, so that strict mode does not depend on parsing it correctly. Upper-case names
  // are SQL statements.
  const tiers = operations.map(({ effect, name, argument }) =>
    argument !== undefined && name !== name.toUpperCase()
      ? highestTier(['execute', TIER_OF_EFFECT[effect]])
      : TIER_OF_EFFECT[effect],
  );
  return { operations, tier: highestTier([tool.tier, ...tiers]), calls };
}

/** One call may run a file that another writes, and they need not be made in the order in which they are written. */
function readInnerCalls(calls: CheckedCall[], context: CallContext, depth: number): CallEffects[] {
  const pending = context.pending ?? { files: new Workspace(), links: new Map(), moves: new Map() };
  const read = (call: CheckedCall): CallEffects => readOperations(call, { ...context, pending }, depth);
  const writes = ({ operations }: CallEffects): Operation[] =>
    operations.filter(({ effect }) => effect === 'write');
  const parts = calls.map((call) => {
    const part = read(call);
    for (const operation of writes(part))
      pending.files.apply(operation, { isHeld: true, keepsFolder: false });
    return part;
  });
  const lastWriter = parts.findLastIndex((part) => writes(part).length > 0);
  return [...calls.slice(0, Math.max(lastWriter, 0)).map(read), ...parts.slice(Math.max(lastWriter, 0))];
}

/** Works out what a call would do. A wrapper tool is analyzed as the calls that it makes. */
export function readOperations(call: CheckedCall, context: CallContext, depth = 0): CallEffects {
  const definition = context.definitionOf(call.tool) ?? { name: call.tool };
  const policy = toolPolicyFor(context.policy, call.tool);
  const keys = Object.keys(call.args).filter((key) => call.args[key] !== null);
  const described = { call, definition, policy, tool: inferTool(definition, keys, policy) };
  const inner = depth < MAX_WRAPPER_DEPTH && !policy.effect ? innerCallsOf(call) : undefined;
  if (!inner) return readDirectCall(described, context);
  const parts = readInnerCalls(inner, context, depth + 1);
  return {
    operations: parts.flatMap(({ operations }) => operations),
    tier: policy.tier ?? highestTier(parts.map(({ tier }) => tier)),
    calls: [described, ...parts.flatMap(({ calls }) => calls)],
  };
}
