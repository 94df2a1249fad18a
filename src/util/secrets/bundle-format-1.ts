// What `evidence verify` treats as a secret in a bundle of format 1. Such a bundle was cleaned by these rules, and must
// go on verifying, so they never change.

const UNMISTAKABLE = [
  /:\/\/[^\s:/@"]{1,200}:[^\s/@"]{1,500}@|https?:\/\/[\w-]{20,500}@/,
  /[?&](?:\w{0,20}(?:token|key|secret|password|signature)|sig|x-amz-[a-z-]{1,20})=[^\s&#"]{8}/i,
  /\b(?:gh[oprsu]_|npm_|hf_|glpat-|github_pat_|pypi-|xox[abps]-|sk-(?:[a-z\d]{2,8}-){0,2})[A-Za-z\d]{20}/,
  /\bA[KS]IA[A-Z\d]{16}\b|-----BEGIN [A-Z ]{0,20}PRIVATE KEY/,
];
const LIKELY = [
  /\b(?:Bearer|Basic) (?=[a-z]{0,400}[A-Z\d])[\w.~+/=-]{12}/,
  /\beyJ[\w-]{10,4000}\.eyJ[\w-]{10,4000}\./,
  /(?:password|passwd|passphrase|secret|(?:api|secret|access|private)[ _-]?key|(?:access|auth|api|refresh)[ _-]?token)(?:\\?["']? ?[=:] ?\\?["'][^"'\\\n]{4}| ?= ?[^\s"'\\,;&]{4})/i,
];

/** `text` must have no placeholders in it. */
export function hadSecretInFormat1(text: string, least: 'certain' | 'likely'): boolean {
  return (least === 'certain' ? UNMISTAKABLE : [...UNMISTAKABLE, ...LIKELY]).some((pattern) =>
    pattern.test(text),
  );
}
