import { type EvidenceVerification, verifyEvidenceFolder } from '../../gate/index.ts';
import { verificationProblems } from '../../signing/index.ts';
import { EXIT } from '../exit-codes.ts';
import { colors, print, printableText, printJson, wrap } from '../terminal.ts';
import { OUTCOME_COLORS } from './render-gate.ts';

interface VerifyFlags {
  publicKey?: string;
  requireCleanSource?: boolean;
  requirePass?: boolean;
  json?: boolean;
}

export function renderVerificationProblems(verification: EvidenceVerification): string[] {
  return verificationProblems(verification).map(
    (problem) => `  ${colors.red('FAILED')}  ${printableText(problem)}`,
  );
}

function renderVerification(verification: EvidenceVerification): string[] {
  const { checks, verdict, audit, signature, keyId, facts = [], caveats = [] } = verification;
  const passed = checks
    .filter(({ name, problems }) => problems.length === 0 && (name !== 'attestation' || keyId))
    .map(({ name }) => name);
  const lines = passed.length > 0 ? [`  ${colors.green('ok')}      ${passed.join(', ')}`] : [];
  lines.push(...renderVerificationProblems(verification), '');
  const result = verdict
    ? `The gate's verdict, recomputed: ${OUTCOME_COLORS[verdict](verdict)}`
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

export async function run([folder = '']: string[], flags: VerifyFlags): Promise<number> {
  const { publicKey, json, ...options } = flags;
  const verification = await verifyEvidenceFolder(folder, publicKey, options);
  await (json ? printJson(verification) : print(...renderVerification(verification)));
  return verification.valid ? EXIT.done : EXIT.finding;
}
