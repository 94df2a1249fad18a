import { matchAt, matchesIn, wordSet } from '../index.ts';
import { type Confidence, type Secret, secretAt } from './secret.ts';
import { isDummyValue, looksRandom } from './values.ts';

// Finds secrets by their own format, or by their position in an address, a header or a command.

interface SecretPattern {
  /** Its last group is the secret, and ends the match. With no group, the whole match is. */
  pattern: RegExp;
  /** A quicker test than the pattern, which most texts fail. */
  precheck?: RegExp;
  /** The default is `likelyUnlessDummy`. */
  confidence?(value: string): Confidence | undefined;
}

/** A global pattern from a template, in which backslashes need no escaping. */
const regex = (...template: Parameters<typeof String.raw>): RegExp =>
  new RegExp(String.raw(...template), 'g');

/** How services start the tokens that they issue. */
const TOKEN_PREFIX = [
  ...wordSet(`sk- sk_ rk_ rk- whsec_ gh[oprsu]_ github_pat_ gl(?:pat|dt|rt|ptt|sa|c)[-_] npm_ pypi- hf_ gsk_ xai-
  pplx- r8_ nvapi- xox[abeprs]- xapp- shp(?:at|ca|pa|ss)_ do[opr]_v1_ dckr_pat_ lin_api_ ntn_ figd_ sbp_ sntry[su]_
  tskey- pul- PMAK- GOCSPX- AGE-SECRET-KEY- ATATT dapi(?=[\\da-f]{32}) ya29\\. hv[sb]\\. SG\\.[\\w-]{16,32}\\.`),
].join('|');
/** The start of a word, also after an escape such as `\n`. */
const START = String.raw`(?:\b|(?<=\\[nrt]|%[\dA-F]{2}))`;

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, '')].reverse().map(Number);
  const sum = digits.reduce((total, digit, at) => total + (at % 2 ? (digit * 2) % 9 || digit : digit), 0);
  return sum % 10 === 0;
}

function tokenConfidence(token: string): Confidence | undefined {
  const runs = token.match(/[A-Za-z\d]{12,}/g) ?? [];
  if (runs.some((run) => run.length >= 20 && looksRandom(run))) return 'certain';
  if (/x{5}|X{5}/.test(token)) return undefined;
  // A name such as `hf_hub_download_v2` starts like a token too.
  const hasRandomRun = runs.some((run) => /\d\D*\d/.test(run) || (run.length >= 20 && /[A-Z]/.test(run)));
  return hasRandomRun || looksRandom(token.slice(3)) ? 'high' : undefined;
}

const passwordConfidence = (value: string): Confidence | undefined =>
  isDummyValue(value) ? undefined : /\d/.test(value) && value.length >= 6 ? 'high' : 'likely';
const likelyUnlessDummy = (value: string): Confidence | undefined =>
  isDummyValue(value) ? undefined : 'likely';
const ifRandom = (confidence: Confidence) => (value: string) => (looksRandom(value) ? confidence : undefined);

const ARGUMENT = String.raw`(?:\\?["'])?((?<=')[^'\n]{3,200}|(?<=")[^"\\\n]{3,200}|[^\s"'\\-][^\s"'\\]{2,200})`;
const LATER_FLAG = String.raw`\b[^\n|;&]{0,200}? `;
/** What other commands have just before a password. */
const BEFORE_PASSWORD = [
  'pass(?:in|out)? pass:',
  'ConvertTo-SecureString (?:-String )?',
  String.raw`net user [\w.-]{1,40} (?=\S{3,200}(?: /|\r?\n|$))`,
  String.raw`htpasswd -[a-zA-Z]{0,3}b[a-zA-Z]{0,3}(?<!n[a-zA-Z]{0,3}) \S{1,200} \S{1,60} `,
  String.raw`rabbitmqctl (?:add_user|change_password) \S{1,60} `,
  `ldap(?:search|add|modify|delete|whoami)${LATER_FLAG}-w `,
  String.raw`smbclient${LATER_FLAG}-U [\w.\\/-]{1,60}%`,
  `(?:un)?zip${LATER_FLAG}-P `,
  'vault login (?![a-z]+=)',
  `gh secret set${LATER_FLAG}(?:-b|--body) `,
  `7za?${LATER_FLAG}-p`,
];

const PATTERNS: SecretPattern[] = [
  {
    pattern: regex`${START}(?:${TOKEN_PREFIX})[\w-]{16,4000}`,
    precheck: new RegExp(String.raw`(?:${TOKEN_PREFIX})[\w-]{16}`),
    confidence: tokenConfidence,
  },
  {
    pattern: /A[KS]IA[A-Z\d]{16}\b(?<![A-Z\d]{21})|\bAIza[\w-]{35}(?![\w+-]|\/[\w+/]{40})/g,
    confidence: () => 'certain',
  },
  // A JSON Web Token.
  {
    pattern:
      /eyJ(?<![\w-]{4})[\w-]{10,4000}\.eyJ[\w-]{10,8000}(?:\.[\w-]{1,4000})?|(?<=\\n)eyJ[\w-]{10,4000}\.eyJ[\w.-]{10,8000}/g,
    precheck: /\.eyJ/,
    confidence: () => 'certain',
  },
  // The user may be empty, and the password may hold an `@` or a `#` that was not escaped.
  {
    pattern:
      /:\/\/[^\s:/"'<>[]{0,200}:(?!\d{1,5}[/?#,])([^\s"]{1,500}?)(?=@[\w.[${}%-]{1,250}(?:[\s:/?"'`,;)<\\]|$))/g,
    precheck: /@/,
    confidence: (value) =>
      isDummyValue(value) || (value.includes('/') && !looksRandom(value)) || value.includes('://')
        ? undefined
        : 'certain',
  },
  {
    pattern: /https?:\/\/([\w-]{20,500})(?=(?::[\w-]{0,20})?@)/g,
    precheck: /@/,
    confidence: (value) => (isDummyValue(value) ? undefined : 'certain'),
  },
  {
    pattern:
      /[?&](?:\w{0,20}(?:token|key|secret|password|signature)(?<!page_?token)|sig|x-amz-(?:signature|credential|security-token))=([^\s&#"'\\<>)]{8,4000})/gi,
    confidence: (value) =>
      !isDummyValue(value) && (looksRandom(value) || /\d[a-z]/i.test(value)) ? 'certain' : undefined,
  },
  // Whoever has the address of a webhook or a bot can post with it.
  {
    pattern:
      /(?:hooks\.slack\.com\/\w{1,20}\/\w{1,20}\/\w{1,20}\/|\/api\/webhooks\/\d{1,25}\/|\/bot\d{6,12}:)([\w-]{20,200})/g,
    confidence: ifRandom('likely'),
  },
  {
    pattern: /\b(?:[Bb]earer|Basic) ([\w.~+/=-]{12,8000})/g,
    confidence: (value) =>
      !isDummyValue(value) && (looksRandom(value) || /\d\D*\d|=$|[a-z][A-Z]{2}/.test(value))
        ? 'likely'
        : undefined,
  },
  { pattern: regex`\b(?:mysql\w{0,8}|mariadb)${LATER_FLAG}-p${ARGUMENT}`, confidence: passwordConfidence },
  {
    pattern: regex`\b(?:(?:sshpass|(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore|export|import)|mongo -)[^\n|;&]{0,200}? -p|redis-cli${LATER_FLAG}-a|sqlcmd${LATER_FLAG}-P) ${ARGUMENT}`,
    confidence: passwordConfidence,
  },
  {
    pattern: regex`\bcurl${LATER_FLAG}(?:-u ?|--user[ =])\\?["']?[^\s:"']{0,100}:([^\s"'\\]{3,200})`,
    confidence: passwordConfidence,
  },
  {
    pattern: regex`\b(?:${BEFORE_PASSWORD.join('|')})${ARGUMENT}`,
    confidence: (value) => (/^[/*]/.test(value) ? undefined : likelyUnlessDummy(value)),
  },
  // A password that is piped to the program which asks for it.
  {
    pattern: regex`\b(?:echo|printf)(?: -n| '%s')? ${ARGUMENT}(?=\\?["']? ?\|[^\n|;&]{0,200}(?:--password-stdin|--with-token|sudo -S|passwd --stdin))`,
  },
  { pattern: /\becho \\?["']?[\w.-]{1,40}:([^\s"'\\]{3,200})(?=\\?["']? ?\| ?(?:sudo )?chpasswd)/g },
  // A user and a password as two arguments in code.
  {
    pattern:
      /(?:\bauth ?= ?|[Aa]uth|\b[Ll]ogin|\bauthenticate|Credentials?)\(\\?["'][^"'\n]{1,100}["'], ?\\?["']([^"'\\\n]{4,200})(?=\\?["']\))/g,
  },
  {
    pattern:
      /\b(?:(?:log|sign) ?in(?: with| as|:)|cred(?:ential)?s(?: are|:)) [\w.@-]{1,60} \/ (\S{5,100}[^\s.,;"'\\])/gi,
    confidence: (value) => (/\d/.test(value) ? likelyUnlessDummy(value) : undefined),
  },
  // In a connection string, a password runs to the next semicolon, spaces and all.
  { pattern: /;(?:Password|Pwd|PWD)=(\w[^;"'\\\n]{3,200})(?=;)/g },
  // Addresses of databases that have no `://`: Go's for MySQL, and Oracle's.
  { pattern: /\w:([^\s:"'`]{3,200})(?=@(?:tcp|unix)\()/g, precheck: /@(?:tcp|unix)\(/ },
  { pattern: /(?:\bsqlplus (?:-\w )?|jdbc:oracle:thin:)\w{1,40}\/([^\s@"']{3,200})/g },
  // A line of `.pgpass`: host, port, database, user and password.
  { pattern: /^[\w.*-]{1,250}:(?:[56]4\d\d|\*):[a-z_*][\w-]{0,63}:[a-z_*][\w.@-]{0,63}:(\S{4,200})$/gm },
  // A password's hash, from which a weak one can be worked out.
  {
    pattern: /\$(?:[156y]|2[aby]|apr1|argon2i?d?|scrypt)\$[\w./+=,$]{0,100}\$[A-Za-z\d./+]{22,100}/g,
    confidence: ifRandom('likely'),
  },
  { pattern: /IDENTIFIED (?:WITH \w{1,40} )?BY '([^'\n]{3,200})/gi, confidence: passwordConfidence },
  // A card number, and a social security number.
  {
    pattern: /\b(?<!\d\.)(?:[3-6]\d{3}(?:[ -]?\d{4}){3}|3[47]\d\d[ -]\d{6}[ -]\d{5})\b/g,
    confidence: (value) => (passesLuhn(value) ? 'high' : undefined),
  },
  { pattern: /\b\d{3}-\d{2}-\d{4}\b(?!-)/g, confidence: () => 'high' },
];

export const PRIVATE_KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/g;
/** Lines of Base64. Between them may be escapes, quotes or line numbers. */
const KEY_LINES =
  /[\s\S]{0,120}?[A-Za-z\d+/=]{40}(?:[\s\S]{0,24}?[A-Za-z\d+/=]{16,80}){0,400}[A-Za-z\d+/=]{0,80}/y;

/** The body of each PEM private key. Its first line is not included, so that a reader sees what was hidden. */
function privateKeysIn(text: string): Secret[] {
  return matchesIn(text, /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----/g).flatMap((heading) => {
    const start = heading.index + heading[0].length;
    const end = text.indexOf('-----', start);
    const rest = text.slice(start, end < 0 ? undefined : end);
    const isWhole = end >= 0 && text.startsWith('-----END', end);
    const body =
      isWhole && /^(?:[\sA-Za-z\d+/=]|\\+[nr]){8,200}$/.test(rest) ? rest : matchAt(KEY_LINES, rest, 0)?.[0];
    if (!body) return [];
    const key = isWhole && rest.length < body.length + 200 ? rest : body;
    const [space = ''] = /^(?:\s|\\+[nr])*/.exec(key.slice(0, 100)) ?? [];
    return secretAt(start + space.length, key.slice(space.length).trimEnd(), 'certain');
  });
}

/** Each value under `data` in a Kubernetes Secret, whatever its name. */
function kubernetesSecretsIn(text: string): Secret[] {
  if (!text.includes('kind: Secret')) return [];
  const secrets: Secret[] = [];
  let offset = 0;
  for (const document of text.split(/^(?=---|-? ?apiVersion:)/m)) {
    const isSecret = /^ {0,8}kind: Secret\r?$/m.test(document);
    for (const data of isSecret ? matchesIn(document, /^( {0,8})data:\r?\n(?:\1 .*\r?\n?){1,1000}/gm) : [])
      for (const { index, 0: line, 1: value = '' } of matchesIn(
        data[0],
        /: "?([A-Za-z\d+/]{6,}={0,2})(?="?\r?$)/gm,
      ))
        secrets.push(secretAt(offset + data.index + index + line.length - value.length, value, 'likely'));
    offset += document.length;
  }
  return secrets;
}

export function findByPattern(text: string): Secret[] {
  const secrets = privateKeysIn(text).concat(kubernetesSecretsIn(text));
  for (const { pattern, precheck, confidence = likelyUnlessDummy } of PATTERNS) {
    if (precheck && !precheck.test(text)) continue;
    for (const match of matchesIn(text, pattern)) {
      const value = match[1] ?? match[0];
      const level = confidence(value);
      if (level) secrets.push(secretAt(match.index + match[0].length - value.length, value, level));
    }
  }
  return secrets;
}
