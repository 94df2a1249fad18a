import { hideSecrets } from './find-secrets.ts';

// Masks a command that is only displayed, so hiding too much does no harm.

const NAME = String.raw`(?:key|token|secret|pass|pwd|auth|credential|cookie|header|dsn|\bpat\b)[\w-]{0,40}`;
const FLAG = new RegExp(String.raw`^(?:--?[\w-]{0,40}${NAME}|-[Hkpt])$`, 'i');
/** The first group of each leads up to what is hidden. */
const POSSIBLE_SECRETS = [
  /(:\/\/)\S{1,500}(?=@)/g,
  /(:\/\/[^\s?#]{0,2000}[?#])\S+/g,
  new RegExp(String.raw`(${NAME}\\?"?\s?[=:]\s?|\bbearer\s)\S.*`, 'is'),
  new RegExp(String.raw`(--[\w-]{0,40}${NAME}\s)\S.*`, 'is'),
  /(?<!\S)([A-Z][A-Z\d_]{1,60}=)\S+/g,
];

/** Whether the argument after this one may be a secret. */
export const isSecretFlag = (argument: string): boolean => FLAG.test(argument);

/** Hides all that might be a secret in a command, an argument or an address. */
export function maskCommandPart(text: string, mask: string): string {
  return POSSIBLE_SECRETS.reduce(
    (masked, pattern) => masked.replace(pattern, `$1${mask}`),
    hideSecrets(text, 'likely', mask),
  ).replace(/[\w+-]{24,}/g, (run) => (/\d.*\d.*\d/.test(run) ? mask : run));
}
