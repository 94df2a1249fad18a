import { isRecord } from '../../core/json.ts';
import { wordSet } from '../../core/text.ts';
import type { Value } from '../provenance/value.ts';
import { nameWords } from '../text/words.ts';
import { RISK_TIERS, type RiskTier, type ToolDefinition } from '../types.ts';
import { type Action, actionOf } from './action.ts';
import { FETCH } from './effects.ts';

export interface ToolProfile {
  tier: RiskTier;
  /** What the tier was read from. */
  basis: 'policy' | 'annotations' | 'name' | 'description' | 'arguments' | 'default';
  action: Action;
  /** Its annotations say that it reaches nothing outside its own system. */
  isClosed?: boolean;
}

export const COMMAND_KEYS = wordSet('command commands cmd script shell sql');
export const LINK_KEYS = wordSet('url urls uri href link links endpoint webhook website');

const WEB_WORDS = wordSet('web webpag websit brows http url');

function highestTier(...tiers: RiskTier[]): RiskTier {
  return RISK_TIERS.findLast((tier) => tiers.includes(tier)) ?? 'read_only';
}

function tierOfAction({ onlyReads, effects }: Action): RiskTier | undefined {
  if (onlyReads) return 'read_only';
  return effects.length > 0 ? highestTier(...effects.map(({ tier }) => tier)) : undefined;
}

/** Reads "Returns the open tickets." as if it were the name `get`. */
function actionOfDescription(description: string): Action {
  const words = nameWords(description.slice(0, 200).split(/[.\n]/)[0] ?? '');
  const verbs = words
    .filter((_word, index) => index === 0 || words[index - 1] === 'and' || words[index - 1] === 'or')
    .map((word) =>
      word
        .replace(/(?<=ch|sh)es$|(?<!s)s$/, '')
        .replace(/ie$/, 'y')
        .replace(/^return$/, 'get'),
    );
  return actionOf(verbs.join('_and_'));
}

function declaredProfile({ name, description, annotations }: ToolDefinition): ToolProfile {
  const named = actionOf(name);
  const byName = tierOfAction(named);
  const described = actionOfDescription(description ?? '');
  const byDescription = tierOfAction(described);
  const isDescribedBetter = byName === undefined || (byName === 'read_only' && byDescription !== undefined);
  const action = isDescribedBetter && !named.onlyReads ? { ...named, effects: described.effects } : named;
  const apparent = isDescribedBetter ? (byDescription ?? byName) : byName;

  if (annotations?.destructiveHint && !annotations.readOnlyHint) {
    return { tier: 'destructive', basis: 'annotations', action };
  }
  // An annotation is the tool's own claim, so it never lowers a tool that looks dangerous.
  if (annotations?.readOnlyHint && (apparent ?? 'read_only') === 'read_only') {
    return { tier: 'read_only', basis: 'annotations', action };
  }
  if (annotations?.readOnlyHint === false) {
    const floor = annotations.openWorldHint ? 'network' : 'write';
    return { tier: highestTier(floor, apparent ?? floor), basis: 'annotations', action };
  }
  if (apparent === undefined) return { tier: 'write', basis: 'default', action };
  return { tier: apparent, basis: apparent === byName ? 'name' : 'description', action };
}

export function parameterNames({ inputSchema }: ToolDefinition): string[] {
  return isRecord(inputSchema) && isRecord(inputSchema.properties) ? Object.keys(inputSchema.properties) : [];
}

/** The policy's tier, else one from the definition, raised by arguments that reach out or run code. */
export function profileTool(
  definition: ToolDefinition,
  { tier, keys, values = [] }: { tier?: RiskTier; keys: string[]; values?: Value[] },
): ToolProfile {
  const declared = declaredProfile(definition);
  const keyWords = keys.map((key) => nameWords(key).at(-1) ?? '');
  const isOnWeb = [declared.action.verb, ...declared.action.nouns].some((word) => WEB_WORDS.has(word));
  // A bare host name may be only a search term, but a full link is there to be opened.
  const isOpened = ({ role, link, text }: Value): boolean =>
    role === 'destination' &&
    link !== undefined &&
    (declared.action.verb === 'fetch' || /^www\.|\//i.test(text));
  const reachesOut = isOnWeb || values.some(isOpened) || keyWords.some((word) => LINK_KEYS.has(word));
  const runs =
    values.some(({ kind }) => kind === 'command') || keyWords.some((word) => COMMAND_KEYS.has(word));
  const onlyReads = declared.tier === 'read_only' && !runs;
  const action = { ...declared.action, onlyReads, effects: onlyReads ? [FETCH] : declared.action.effects };
  const isClosed = definition.annotations?.openWorldHint === false && !reachesOut;
  if (tier) return { tier, basis: 'policy', action, isClosed };
  const raised = highestTier(
    declared.tier,
    runs ? 'execute' : 'read_only',
    reachesOut ? 'network' : 'read_only',
  );
  return { tier: raised, basis: raised === declared.tier ? declared.basis : 'arguments', action, isClosed };
}
