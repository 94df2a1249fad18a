import type { EvidenceVerification } from '../../../gate/index.ts';
import { colors, safe, wrap } from '../../terminal.ts';
import { PAINTS } from './gate.ts';

export function renderProblems({ checks }: EvidenceVerification): string[] {
  return checks.flatMap(({ name, problems }) =>
    problems.map((problem) => `  ${colors.red('FAILED')}  ${name}: ${safe(problem)}`),
  );
}

export function renderVerification(verification: EvidenceVerification): string[] {
  const { checks, verdict, audit, signature, keyId, facts = [], caveats = [] } = verification;
  const held = checks
    .filter(({ name, problems }) => problems.length === 0 && !(name === 'attestation' && !keyId))
    .map(({ name }) => name);
  const lines = [
    ...(held.length > 0 ? [`  ${colors.green('ok')}      ${held.join(', ')}`] : []),
    ...renderProblems(verification),
    '',
  ];
  const result = verdict
    ? `The gate's verdict, recomputed: ${PAINTS[verdict](verdict)}`
    : audit && `The audit's result, recomputed: ${[audit.status, ...audit.reasons].join(', ')}`;
  if (!result) return [...lines, colors.bold(colors.red('The bundle does not verify.'))];
  const state =
    signature === 'valid' ? `is valid, and signed by the key ${keyId?.slice(0, 16)}` : 'is consistent';
  return [
    ...lines,
    ...facts.map((fact) => wrap(fact, 0)),
    colors.bold(`The bundle ${state}. ${result}`),
    ...caveats.map((caveat) => colors.yellow(wrap(caveat, 0))),
  ];
}
