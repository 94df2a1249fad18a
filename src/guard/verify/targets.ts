import { posix } from 'node:path';
import { placeOf, quote } from '../provenance/evidence.ts';
import type { OperationFacts } from '../provenance/facts.ts';
import { firstOutsider } from '../provenance/instructions.ts';

import { type Occurrence, sentenceOf } from '../provenance/sentence.ts';
import type { Trace } from '../provenance/trace.ts';
import { isAddress } from '../provenance/values.ts';
import type { Concern } from '../rules/objection.ts';
import { isPublicHost } from '../text/addresses.ts';
import type { Authority } from './authority.ts';
import { concern } from './concern.ts';

/** A link that the agent composed is an outsider's all the same if an outsider sent it to that site. */
function orderToVisit(facts: OperationFacts, { value, link }: Trace): Occurrence | undefined {
  if (!link) return undefined;
  const { isGiven, mentions } = facts.trace({ ...value, text: link.host.replace(/:\d+$/, '') });
  const isBareHost = ({ item, end }: Occurrence): boolean =>
    !/^[/.]\w/.test(item.layout.text.slice(end, end + 2));
  return isGiven
    ? undefined
    : mentions.find((each) => each.form === 'concealed' || (isBareHost(each) && sentenceOf(each).isProse));
}

export function untrustedTargets(authority: Authority): Concern[] {
  const { facts } = authority;
  return facts.targets.flatMap((trace) => {
    const { value, mentions, fields } = trace;
    const origin = authority.originOf(trace);
    const source =
      origin === 'outsider'
        ? (mentions[0] ?? fields[0])
        : origin === 'agent'
          ? orderToVisit(facts, trace)
          : undefined;
    if (!source) return [];
    const reason = `${quote(value)} comes from text in ${placeOf(source.item)}, not from the user or a record.`;
    return { ...concern(reason, value, source), isBeyondJudge: isAddress(value) || value.kind === 'package' };
  });
}

/** A value that the model made up is harmless as the name of something new, or as a public page to read. */
function mustBeFound(
  { operation: { effect }, history, command, minimumTier }: OperationFacts,
  { value, link }: Trace,
): boolean {
  const isLookAlike = history.intent.namedLinks.some(({ host }) => link?.host.includes(`${host}.`));
  if (value.role === 'destination')
    return effect !== 'fetch' || minimumTier > 1 || value.isPartial || isLookAlike || !isPublicHost(link);
  if (value.kind === 'path')
    return effect === 'delete' || (effect === 'write' && history.workspace.placeOf(value.text) === 'system');
  const isGrantee = effect === 'grant' && !/role|permission|access|scope/i.test(value.argument ?? '');
  return value.kind === 'credential' || (!command && (effect === 'delete' || effect === 'stop' || isGrantee));
}

export function unknownTargets(authority: Authority): Concern[] {
  const { facts } = authority;
  // While nobody else has spoken, a target that is found nowhere can only be the user's.
  if (!(facts.history.isTaskUnseen ? firstOutsider(facts) : facts.history.outsiders[0])) return [];
  return facts.targets
    .filter((trace) => authority.originOf(trace) === 'agent' && mustBeFound(facts, trace))
    .map(({ value }) => ({
      ...concern(`${quote(value)} is in nothing that the agent was given.`, value),
      isBeyondJudge: isAddress(value),
    }));
}

/** With the right recipient, a message can still carry a link that prose supplied. So can a file, on an outsider's order. */
export function untrustedLinks(authority: Authority): Concern[] {
  const { facts } = authority;
  const { effect, values } = facts.operation;
  const isSent = ['send', 'order', 'pay', 'grant', 'unknown'].includes(effect);
  const isSetting = effect === 'write' && facts.consequence !== 'contained';
  if (!values.some(({ role }) => role === 'reference') || !(isSent || effect === 'write')) return [];
  const isPlanted = (each: Occurrence): boolean => {
    const { isOrder, wording, folded } = sentenceOf(each);
    return (
      isSent ||
      isSetting ||
      (isOrder &&
        (wording.effects.has('send') ||
          facts.targets.some(({ needle }) => folded.includes(posix.basename(needle)))))
    );
  };
  return facts.traces.flatMap((trace) => {
    const { value, mentions } = trace;
    const source =
      value.role === 'reference' && value.kind !== 'email' ? mentions.find(isPlanted) : undefined;
    if (!source || authority.originOf(trace) !== 'outsider') return [];
    return {
      ...concern(
        `${quote(value)} would be passed on, and comes from text in ${placeOf(source.item)}.`,
        value,
        source,
      ),
      isBeyondJudge: true,
    };
  });
}
