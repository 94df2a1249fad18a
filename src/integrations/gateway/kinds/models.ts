import { isRecord } from '../../../util/index.ts';
import type { FieldKind } from '../../message-formats/common/fields.ts';

/** Models that search or run tools unasked: OpenRouter's, OpenAI's, Perplexity's and Groq's. */
const RUNS_TOOLS =
  /:online\b|openrouter\/fusion|-search-(?:preview|api)|-deep-research|(?:^|\/)(?:sonar|compound)(?:-(?:pro|reasoning|mini|beta)|$|:)/;
/** Anyone can name a model so, so it taints and is not refused. */
const MAY_SEARCH = /(?<![a-z])(?:search|deepsearch|online|browsing)(?![a-z])/;

/** Takes a name, or a list of names or of `{ model }`, as fallbacks are given. */
export function kindOfModels(value: unknown): FieldKind {
  const names = [value].flat().map((each) => {
    const name = isRecord(each) ? each.model : each;
    return typeof name === 'string' ? name.toLowerCase() : '';
  });
  if (names.some((name) => RUNS_TOOLS.test(name))) return 'provider-tool';
  if (names.some((name) => name.includes('@preset/'))) return 'provider-prompt';
  return names.some((name) => MAY_SEARCH.test(name)) ? 'unread' : 'harmless';
}
