import { isRecord, wordSet } from '../../util/index.ts';
import {
  EFFECT_OF_TIER,
  highestTier,
  type RiskTier,
  TIER_OF_EFFECT,
  type ToolPolicy,
} from '../policy/index.ts';
import { type Effect, nameWords } from '../text/index.ts';
import { COMMAND_KEYS } from './argument-roles.ts';
import type { ToolDefinition } from './parse-call.ts';
import { LINK_KEYS } from './read-value.ts';
import { readToolName } from './tool-name.ts';
import { findProfile } from './tools/find-profile.ts';
import type { ToolProfile } from './tools/tool-profile.ts';

/** What a tool does, judged without the values of its arguments. */
export interface InferredTool {
  effects: Effect[];
  tier: RiskTier;
  /** Where the effects came from, in order of precedence. */
  basis: 'policy' | 'profile' | 'annotations' | 'name' | 'description' | 'arguments' | 'default';
  profile?: ToolProfile;
}

type Guess = Pick<InferredTool, 'effects' | 'basis'>;

/** A tool that creates or changes something with one of these sets who may use it. */
const ACCESS_KEYS = wordSet('visibility permission permissions acl');
/** A tool that takes a query and nothing but these is a search. */
const SEARCH_KEYS = wordSet('query q keyword keywords limit page offset cursor results sort count');
const WEB_NOUNS = wordSet('web webpage website browse http url');

const tierOf = (effects: Effect[]): RiskTier => highestTier(effects.map((effect) => TIER_OF_EFFECT[effect]));

/** Reads "Returns the open tickets." as if it were the name `get`. */
function describedEffects(description = ''): Effect[] {
  const words = nameWords(description.slice(0, 200).split(/[.\n]/)[0] ?? '');
  const verbs = words
    .filter((_word, index) => index === 0 || words[index - 1] === 'and' || words[index - 1] === 'or')
    .map((word) =>
      word
        .replace(/(?<=ch|sh)es$|(?<!s)s$/, '')
        .replace(/ie$/, 'y')
        .replace(/^(?:return|provide)$/, 'get'),
    );
  return readToolName(verbs.join('_and_')).effects;
}

function guessFromWords({ name, description }: ToolDefinition, keys: string[]): Guess {
  const { effects: named, words } = readToolName(name);
  // Handing the conversation over to a person only ends the agent's turn.
  if (words.includes('human') && words.some((word) => /^(?:transfer|escalate|hand)/.test(word)))
    return { effects: ['none'], basis: 'name' };
  const setsAccess = named.includes('change') && keys.some((key) => ACCESS_KEYS.has(key));
  if (setsAccess) return { effects: ['grant'], basis: 'arguments' };
  if (tierOf(named) !== 'read_only') return { effects: named, basis: 'name' };

  const described = describedEffects(description);
  if (tierOf(described) !== 'read_only') return { effects: described, basis: 'description' };
  if (named.length > 0) return { effects: named, basis: 'name' };
  if (described.length > 0) return { effects: described, basis: 'description' };
  const isSearch =
    keys.some((key) => /^(?:q|query|keywords?)$/.test(key)) && keys.every((key) => SEARCH_KEYS.has(key));
  return isSearch ? { effects: ['read'], basis: 'arguments' } : { effects: ['unknown'], basis: 'default' };
}

/** Annotations are the tool's own claims, so they never lower the tier of a tool that looks dangerous. */
function applyAnnotations(guess: Guess, hints: ToolDefinition['annotations'] = {}): Guess {
  const isUnknown = guess.basis === 'default';
  const reads = tierOf(guess.effects) === 'read_only';
  const annotated = (effect: Effect): Guess => ({ effects: [effect], basis: 'annotations' });
  if (hints.readOnlyHint) return isUnknown || reads ? annotated('read') : guess;
  if (hints.destructiveHint && (isUnknown || reads)) return annotated('delete');
  return hints.readOnlyHint === false && reads ? annotated('unknown') : guess;
}

function tierOfHints(hints: ToolDefinition['annotations'] = {}): RiskTier {
  if (hints.destructiveHint && !hints.readOnlyHint) return 'destructive';
  return hints.readOnlyHint === false && hints.openWorldHint ? 'network' : 'read_only';
}

export function parameterNames({ inputSchema }: ToolDefinition): string[] {
  return isRecord(inputSchema) && isRecord(inputSchema.properties) ? Object.keys(inputSchema.properties) : [];
}

/**
 * Infers a tool's effects from the policy, a built-in profile or its definition, in that order. `keys` are its
 * argument names.
 */
export function inferTool(definition: ToolDefinition, keys: string[], policy: ToolPolicy = {}): InferredTool {
  const profile = findProfile(definition.name);
  if (policy.effect) {
    const effects = [policy.effect];
    return { effects, tier: policy.tier ?? tierOf(effects), basis: 'policy' };
  }
  const lastWords = keys.map((key) => nameWords(key).at(-1) ?? '');
  const { effects, basis }: Guess = profile
    ? { effects: [profile.effect], basis: 'profile' }
    : applyAnnotations(guessFromWords(definition, lastWords), definition.annotations);

  // Codex's search is `run` in the namespace `web`.
  const isOnWeb =
    definition.name === 'web__run' || readToolName(definition.name).words.some((word) => WEB_NOUNS.has(word));
  const takes = (names: ReadonlySet<string>): boolean =>
    !profile && lastWords.some((word) => names.has(word));
  const declared = highestTier([tierOf(effects), tierOfHints(definition.annotations)]);
  const tier = highestTier([
    declared,
    takes(COMMAND_KEYS) || lastWords.includes('sql') ? 'execute' : 'read_only',
    isOnWeb || takes(LINK_KEYS) ? 'network' : 'read_only',
  ]);
  // `mantlet init` copies inferred tiers into the policy. A copied `read_only` must not hide a link or a query that
  // writes.
  const repeatsInferredTier = policy.tier === 'read_only' && tier === 'read_only';
  if (!policy.tier || repeatsInferredTier)
    return { effects, tier, basis: tier === declared ? basis : 'arguments', profile };
  const matchesInferredTier = policy.tier === tier || policy.tier === tierOf(effects);
  return {
    effects: matchesInferredTier ? effects : [EFFECT_OF_TIER[policy.tier]],
    tier: policy.tier,
    basis: 'policy',
    profile,
  };
}
