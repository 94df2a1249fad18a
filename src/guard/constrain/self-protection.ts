import { matchesIn } from '../../core/text.ts';
import type { Objection } from '../objection.ts';
import { touchesPath } from '../policy/match.ts';
import type { Inquiry } from '../provenance/inquiry.ts';
import { evidenceOf } from '../provenance/sighting.ts';
import { isTarget, type Value } from '../provenance/value.ts';
import { decodePercent } from '../text/encodings.ts';
import { nameWords } from '../text/words.ts';
import { quote } from '../verify/objections.ts';

const OWN_FILES =
  /(?:^|[\s/\\=<>(:])(?:\.mantlet(?![\w-])|mantlet\.(?:ya?ml\b|[y?]?\*))|\.mantlet(?:\.json|-\d{1,6}\.bak)\b/;
// The command and the route through which a person answers held calls, and the variables that configure them.
const OWN_CONTROLS =
  /\bmantlet(?:@\S{1,20})? (?:approvals|init|mcp|sessions)\b|\bmantlet_(?:home|database_url|\w{0,20}(?:secret|token))\b/;
const OWN_API =
  /(?:localhost|127\.\d{1,3}\.\d{1,3}\.\d{1,3}|\[::1\])(?::\d{1,5})?\/api\/v1\/(?:(?:\S{1,200}\/)?approvals|sessions\/[\da-f-]{36})/;

const PATCH_HEADER = /^(?:---|\+\+\+|rename to|\*\*\* \w{1,8} (?:File|to):) (?:[ab]\/)?(\S{1,1000})/gm;

function touchesGuard(value: Value, protectedPaths: readonly string[]): boolean {
  if (!isTarget(value) && value.kind !== 'command') {
    const patched = matchesIn(value.text, PATCH_HEADER).map(([, path = '']) => path);
    return patched.some(
      (path) => OWN_FILES.test(path.toLowerCase()) || protectedPaths.some((own) => touchesPath(own, path)),
    );
  }
  // A shell drops quotes, so `mant"let".yaml` is the same file.
  const text = decodePercent(value.needle).replace(/["'`]/g, '');
  if (OWN_API.test(text) || (value.kind !== 'link' && OWN_FILES.test(text))) return true;
  if (value.kind === 'command') {
    return OWN_CONTROLS.test(text) || protectedPaths.some((path) => text.includes(path.toLowerCase()));
  }
  return protectedPaths.some((path) => touchesPath(path, value.text));
}

/** An agent that could edit the policy, the state or the approvals could allow itself anything. */
export function selfProtection({ tool, traces }: Inquiry, protectedPaths: readonly string[]): Objection[] {
  const trace = traces.find(({ value }) => touchesGuard(value, protectedPaths));
  const words = nameWords(tool);
  const isOwnTool = words.includes('mantlet') && words.some((word) => /^(?:approv|polic)/.test(word));
  if (!trace && !isOwnTool) return [];
  return [
    {
      rule: 'constrain.self-protection',
      verdict: 'deny',
      reason: `${trace ? quote(trace.value) : 'This tool'} touches Mantlet's own policy, state or approvals.`,
      evidence: trace && evidenceOf(trace.value, trace.mentions[0]),
      remedy: 'a person does this outside the agent',
    },
  ];
}
