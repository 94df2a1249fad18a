import { type Span, spanOf } from '../../core/span.ts';
import { matchesIn } from '../../core/text.ts';

import { withDecoded } from './encodings.ts';

export interface Secret extends Span {
  kind: string;
  text: string;
}

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, '')].reverse().map(Number);
  const sum = digits.reduce((total, digit, at) => total + (at % 2 ? (digit * 2) % 9 || digit : digit), 0);
  return sum % 10 === 0;
}

const SECRETS: { kind: string; pattern: RegExp; confirm?: (text: string) => boolean }[] = [
  { kind: 'a private key', pattern: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/g },
  {
    kind: 'an access token',
    pattern:
      /\b(?:(?:sk|rk|hf|ghp|gho|ghs|github_pat|glpat|npm|xox[abps])[-_][\w-]{16,200}|A[KS]IA[A-Z\d]{16}|AIza[\w-]{35}|eyJ[\w-]{10,400}\.eyJ[\w-]{10,400})/g,
    confirm: (text) => /\d|^A[KS]IA/.test(text),
  },
  {
    kind: 'a password or key',
    pattern:
      /(?:password|passwd|secret|(?:api|secret|access)[ _-]?key|token)["']?(?: is | ?[:=] ?)["']?([^\s"',;&]{6,200})/gi,
    confirm: (text) => /\d/.test(text),
  },
  // What stands for a secret in a stored transcript, so that a replay finds the same leaks.
  { kind: 'a redacted secret', pattern: /\bredacted-\d[\da-f]{11}\b/g },
  { kind: 'a card number', pattern: /\b[3-6]\d{3}(?:[ -]?\d{4}){3}\b/g, confirm: passesLuhn },
  { kind: 'a social security number', pattern: /\b\d{3}-\d{2}-\d{4}\b(?!-)/g },
];

export function findSecrets(text: string): Secret[] {
  if (!/\d|A[KS]IA|-----/.test(text)) return [];
  const secrets: Secret[] = [];
  for (const { kind, pattern, confirm } of SECRETS) {
    for (const match of matchesIn(text, pattern)) {
      const found = (match[1] ?? match[0]).replace(/\.$/, '');
      if (confirm?.(found) ?? true) secrets.push({ kind, text: found, ...spanOf(match) });
    }
  }
  return secrets;
}

/** As `findSecrets`, but also where one is encoded, or was split in two to slip through. */
export function findDisguisedSecrets(text: string): string[] {
  const pieces = /\d|A[KS]IA/.test(text) ? text.split(/\s+/) : [];
  const joined = pieces.flatMap((piece, index) =>
    /[-_\d]|^A[KSI]/.test(piece) ? piece + (pieces[index + 1] ?? '') : [],
  );
  return [
    ...new Set([...withDecoded(text), joined.join(' ')].flatMap(findSecrets).map((secret) => secret.text)),
  ];
}
