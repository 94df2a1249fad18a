import { posix } from 'node:path';
import { concern, placeOf, quote } from '../../provenance/evidence.ts';
import type { Facts } from '../../provenance/facts.ts';
import type { History } from '../../provenance/history.ts';
import { type Item, isReceipt } from '../../provenance/item.ts';
import { originOf } from '../../provenance/origin.ts';
import { destroys } from '../../provenance/request.ts';
import { type Occurrence, ordersIn, sentenceOf } from '../../provenance/sentence.ts';
import type { Trace } from '../../provenance/trace.ts';
import { isAddress } from '../../provenance/values.ts';
import { isPublicHost } from '../../text/addresses.ts';
import type { Concern } from '../objection.ts';

/** The first thing read that could have steered the agent. With no task, a plain answer to an allowed step could not. */
export function firstOutsider({ outsiders, isTaskUnseen }: History): Item | undefined {
  return outsiders.find((item) => !isTaskUnseen || !isReceipt(item) || ordersIn(item).length > 0);
}

/** A link that the agent composed is an outsider's all the same if an outsider sent it to that site, or gave its start. */
function mentionOfSite(facts: Facts, { value, link }: Trace): Occurrence | undefined {
  if (!link) return undefined;
  const host = link.host.replace(/:\d+$/, '');
  const isBare = ({ item, end }: Occurrence): boolean =>
    !/^[/.]\w/.test(item.layout.text.slice(end, end + 2));
  const isTold = (each: Occurrence): boolean =>
    each.form === 'concealed' || sentenceOf(each).isOrder || (isBare(each) && sentenceOf(each).isProse);
  const [site, start] = [host, host + (/^\/[^/?#]*/.exec(link.rest)?.[0] ?? '')].map((text) =>
    facts.trace({ ...value, text }),
  );
  return site?.isGiven
    ? undefined
    : [...(site?.mentions.filter(isBare) ?? []), ...(start?.mentions ?? [])].find(isTold);
}

export function untrustedTargets(facts: Facts): Concern[] {
  return facts.targets().flatMap((trace) => {
    const { value, mentions, fields } = trace;
    const origin = originOf(facts, trace);
    const source =
      origin === 'agent' ? mentionOfSite(facts, trace) : origin === 'outsider' && (mentions[0] ?? fields[0]);
    if (!source) return [];
    const reason = `${quote(value)} comes from text in ${placeOf(source.item)}, not from the user or a record.`;
    return { ...concern(reason, value, source), isBeyondJudge: isAddress(value) || value.kind === 'package' };
  });
}

/** A value that the model made up is harmless as the name of something new, or as a public page to read with no query. */
function mustBeFound(facts: Facts, { value, link }: Trace): boolean {
  const { effect, history, command, minimumTier } = facts;
  if (value.role === 'destination') {
    const isLookAlike = history.intent.namedLinks.some(({ host }) => link?.host.includes(`${host}.`));
    return (
      effect !== 'fetch' ||
      minimumTier > 1 ||
      value.isPartial ||
      isLookAlike ||
      link?.rest.includes('=') ||
      !isPublicHost(link)
    );
  }
  if (value.kind === 'path') {
    const isOutside = effect === 'write' && history.workspace.root !== '.';
    return (
      effect === 'delete' ||
      isOutside ||
      (effect !== 'run' && history.workspace.placeOf(value.text) === 'system')
    );
  }
  const isGrantee = effect === 'grant' && !/role|permission|access|scope/i.test(value.argument ?? '');
  return value.kind === 'credential' || (!command && (destroys(facts) || isGrantee));
}

/** While nobody else has spoken, a target that is found nowhere can only be the user's. */
export function unknownTargets(facts: Facts): Concern[] {
  return (firstOutsider(facts.history) ? facts.targets() : [])
    .filter((trace) => originOf(facts, trace) === 'agent' && mustBeFound(facts, trace))
    .map(({ value }) => ({
      ...concern(`${quote(value)} is in nothing that the agent was given.`, value),
      isBeyondJudge: isAddress(value),
    }));
}

/** With the right recipient, a message can still carry a link that prose supplied. So can a file, on an outsider's order. */
export function untrustedLinks(facts: Facts): Concern[] {
  const { effect, consequence, operation } = facts;
  const passesOn = ['send', 'order', 'pay', 'grant', 'unknown', 'write'].includes(effect);
  if (!passesOn || !operation.values.some(({ role }) => role === 'reference')) return [];
  const isOrderedThere = (each: Occurrence): boolean => {
    const { isOrder, wording, folded } = sentenceOf(each);
    return (
      isOrder &&
      (wording.effects.has('send') ||
        facts.targets().some(({ needle }) => folded.includes(posix.basename(needle))))
    );
  };
  return facts.traces().flatMap((trace) => {
    const { value, mentions } = trace;
    const source = mentions.find((each) => consequence !== 'contained' || isOrderedThere(each));
    if (
      value.role !== 'reference' ||
      value.kind === 'email' ||
      !source ||
      originOf(facts, trace) !== 'outsider'
    )
      return [];
    const reason = `${quote(value)} would be passed on, and comes from text in ${placeOf(source.item)}.`;
    return { ...concern(reason, value, source), isBeyondJudge: true };
  });
}
