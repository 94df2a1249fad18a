import { HIDDEN } from '../reports/gate/public-text.ts';

/**
 * Secrets that no package's name or version can be taken for. The looser patterns that serve for prose would find
 * one in `"jsonwebtoken": "^9.0.2"`. Each matches the secret alone.
 */
const SHAPES = [
  /(?<=:\/\/)[^\s:/@"]{1,200}:[^\s/@"]{1,500}(?=@)/g,
  /(?<=https?:\/\/)[\w-]{20,500}(?=@)/g,
  /(?<=[?&](?:\w{0,20}(?:token|key|secret|password|signature)|sig|x-amz-[a-z-]{1,20})=)[^\s&#"]{8,2000}/gi,
  /\b(?:gh[oprsu]_|npm_|hf_|glpat-|github_pat_|pypi-|xox[abps]-|sk-(?:[a-z\d]{2,8}-){0,2})[A-Za-z\d]{20}[\w-]{0,400}/g,
  /\bA[KS]IA[A-Z\d]{16}\b/g,
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/g,
];

export function hideUnmistakableSecrets(text: string): string {
  return SHAPES.reduce((rest, shape) => rest.replace(shape, HIDDEN), text);
}
