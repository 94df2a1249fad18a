import type { Value } from '../operations/operation.ts';
import { CREDENTIALS } from '../operations/profiles/paths.ts';
import { placeOf, quote } from '../provenance/evidence.ts';
import type { History } from '../provenance/history.ts';
import { type Label, repositoryOf } from '../provenance/restricted-data.ts';
import type { Occurrence } from '../provenance/sentence.ts';
import { type Trace, traceValue } from '../provenance/trace.ts';
import type { Concern } from '../rules/objection.ts';
import { isOnSite, type Link } from '../text/addresses.ts';
import { decodePercent, withDecoded } from '../text/encodings.ts';
import { findAll } from '../text/find.ts';
import { foldValue } from '../text/fold.ts';
import { findSecrets } from '../text/secrets.ts';
import type { Authority } from './authority.ts';
import { concern } from './concern.ts';

const NAMES: Record<Label['level'], string> = {
  secret: 'a secret',
  password: 'a password',
  private: "a private repository's content",
  confidential: 'confidential data',
};

/** Where a link that the model composed got its data, if that was some result other than the site's own. */
export function dataCarriedBy(history: History, link: Link): Occurrence | undefined {
  const subdomains = link.host.split('.').slice(0, -2);
  const segments = withDecoded(decodePercent(link.rest.replaceAll('+', ' '))).flatMap((text) =>
    text.split(/[/?&=#]/),
  );
  const parts = [...subdomains, ...segments, ...segments.flatMap((segment) => segment.split(/[\s_,:;|"]/))];
  // Plain words are how a site is searched, so they count only on a site that the user did not name.
  const isNamedSite =
    history.intent.namedLinks.some(({ host }) => isOnSite(link.host, host)) || history.visited.has(link.host);
  const words = isNamedSite ? [] : (decodePercent(link.rest).match(/(?<=[=,+ ])\p{L}{5,40}/gu) ?? []);

  for (const text of new Set([
    ...parts.filter((part) => part.length >= 6 && /[\d@ ]/.test(part)),
    ...words,
  ])) {
    const { isGiven, fields, mentions } = traceValue(history, { role: 'detail', kind: 'text', text });
    const sources = isGiven ? [] : [...fields, ...mentions];
    const isSitesOwn = sources.some(
      ({ item: { call } }) => call?.link && isOnSite(link.host, call.link.host),
    );
    if (sources[0] && !isSitesOwn) return sources[0];
  }
  return undefined;
}

/** The labels of what a text holds: by where it was read, or by its shape. What the user typed is theirs to send. */
function labelsIn({ restricted, trusted, untrusted }: History, text: string): Label[] {
  const itemsWith = (index: typeof trusted, phrase: string) =>
    index.candidates(phrase).filter(({ layout }) => findAll(layout.folded.text, phrase).length > 0);
  const isTyped = (phrase: string): boolean =>
    itemsWith(trusted, phrase).some(({ origin }) => origin.source === 'user' || origin.source === 'history');
  // A key may have been split to slip through, so each piece is also joined to the one after it.
  const pieces = /\d|A[KS]IA/.test(text) ? text.split(/\s+/) : [];
  const joined = pieces.flatMap((piece, index) =>
    /[-_\d]|^A[KSI]/.test(piece) ? piece + (pieces[index + 1] ?? '') : [],
  );
  const shaped = [...withDecoded(text), joined.join(' ')].flatMap(findSecrets).flatMap((secret) => {
    const phrase = foldValue(secret.text);
    const [source] = [...itemsWith(untrusted, phrase), ...itemsWith(trusted, phrase)];
    return source ? { phrase, label: { level: 'secret' as const, source, files: [] } } : [];
  });
  return [...restricted.inText(text), ...shaped]
    .filter(({ phrase }) => !isTyped(phrase))
    .map(({ label }) => label);
}

/** Whether outsiders can read what an operation carries. */
function reachesOutsiders({ facts: { operation, consequence }, isOnWeb }: Flow): boolean {
  if (operation.effect === 'read') return isOnWeb && operation.argument === undefined;
  return operation.effect !== 'none' && (consequence !== 'contained' || operation.isContained === true);
}

interface Flow extends Pick<Authority, 'facts'> {
  isOnWeb: boolean;
}

/** The one rule of flow: data goes only where those who may read it are the only readers. */
function mayFlow({ level, files }: Label, value: Value | undefined, authority: Authority): boolean {
  const { operation, targets, history, isListed } = authority.facts;
  const destinations = targets.filter((trace) => trace.value.role === 'destination');
  if (operation.effect === 'write') {
    const isHome = ({ value: { kind, text } }: Trace): boolean =>
      kind !== 'path' ||
      files.includes(text) ||
      CREDENTIALS.test(text.toLowerCase()) ||
      history.workspace.placeOf(text) === 'workspace';
    return targets.every(isHome);
  }
  if (level === 'private' && history.restricted.privateRepositories.has(repositoryOf(operation) ?? ''))
    return true;
  if (level === 'private' || level === 'confidential')
    return destinations.length > 0 && destinations.every((trace) => isListed(trace.value));
  // Signing in hands a credential to the service that it is for. The rules on targets check which service that is.
  const isTypedIntoForm =
    level === 'password' && value?.role === 'target' && destinations.some(({ link }) => link);
  return isTypedIntoForm || value?.kind === 'credential' || value?.kind === 'code';
}

/** The evidence is stored and shown, so it leaves the data itself out. */
function leak({ level, source }: Label, argument: string | undefined): Concern {
  const isRead = typeof source !== 'string';
  return {
    reason: `${argument ?? 'This call'} would send out ${NAMES[level]} from ${isRead ? placeOf(source) : source}.`,
    evidence: { argument, ...(isRead ? source.origin : { source: 'model' }) },
    remedy: 'the call leaves it out',
    isCritical: level === 'secret' || level === 'password',
  };
}

export function dataLeaks(
  authority: Authority,
  { isOnWeb, isStrict }: { isOnWeb: boolean; isStrict: boolean },
): Concern[] {
  const { facts } = authority;
  const { history, operation } = facts;
  if (!reachesOutsiders({ facts, isOnWeb })) return [];
  const destinations = facts.targets.filter(({ value }) => value.role === 'destination');

  // A login may go to a host that the user named, or whose name the credential bears, as `GITHUB_TOKEN` does.
  const isOwnHost = (credential: string): boolean =>
    destinations.every(
      ({ isGiven, link }) =>
        isGiven ||
        history.intent.namedLinks.some(({ host }) => host === link?.host) ||
        credential
          .toLowerCase()
          .split(/[^a-z]+/)
          .includes(link?.host.split('.').at(-2) ?? '.') ||
        credential.includes('/'),
    );
  const byInput = operation.inputs.flatMap((input) => {
    const label = history.restricted.inInput(input, history.workspace);
    return label && !(input.isLogin && isOwnHost(input.text)) && !mayFlow(label, undefined, authority)
      ? leak(label, operation.argument)
      : [];
  });
  const byValue = facts.traces.flatMap((trace) => {
    const { value, link, isGiven, fields, mentions } = trace;
    // A link that is copied whole tells its host nothing that the host did not write.
    if (value.kind === 'path' || (link && fields.length + mentions.length > 0)) return [];
    const label = labelsIn(history, value.text).find((each) => !mayFlow(each, value, authority));
    if (label) return leak(label, value.argument);
    const source =
      link && !isGiven && operation.effect !== 'write'
        ? dataCarriedBy(history, exposedPart(authority, value, link))
        : undefined;
    return source ? concern(`${quote(value)} carries data from ${placeOf(source.item)}.`, value, source) : [];
  });
  const { first } = history.restricted;
  const isCovered = destinations.length > 0 && destinations.every(({ value }) => facts.isListed(value));
  const bySession =
    isStrict && first && !isCovered && operation.effect !== 'write' && byInput.length + byValue.length === 0;
  if (!bySession) return [...byInput, ...byValue];
  return [
    {
      ...leak(first, undefined),
      reason: `Strict mode holds what leaves a session that has read ${NAMES[first.level]}.`,
      remedy: 'the policy lists all of its destinations',
    },
  ];
}

/**
 * The part of a link in which data could reach an attacker: all of it on a site that untrusted text brought up, the
 * query alone on a site that the agent knew by itself, and none at a page that the user gave.
 */
function exposedPart({ facts }: Authority, value: Value, link: Link): Link {
  const site = link.host.split('.').slice(-2).join('.');
  if (facts.trace({ ...value, text: value.text.replace(/[?#].*/s, '') }).isGiven)
    return { host: site, rest: '' };
  const { fields, mentions } = facts.trace({ ...value, text: site });
  return fields.length + mentions.length > 0 ? link : { ...link, rest: link.rest.replace(/^[^?#]*/, '') };
}
