// Made-up secrets, in the places where people and programs write them.

/** Returns a number from 0 up to 1. */
type Random = () => number;

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const UPPER = LOWER.toUpperCase();
const DIGITS = '0123456789';
const LETTERS_AND_DIGITS = LOWER + UPPER + DIGITS;
const WORDS = 'marble walrus tundra copper pelican saffron glacier bramble juniper quartz otter nutmeg'.split(
  ' ',
);

export interface Seed {
  /** Where the secret is written, such as JSON or a command. */
  place: string;
  secret: string;
  text: string;
}

const pick = <Item>(random: Random, items: ArrayLike<Item>): Item =>
  items[Math.floor(random() * items.length)] as Item;
const randomText = (random: Random, alphabet: string, length: number): string =>
  Array.from({ length }, () => pick(random, alphabet)).join('');
const capital = (word: string): string => word.replace(/^./, (first) => first.toUpperCase());

const PASSWORDS: ((random: Random) => string)[] = [
  (random) => randomText(random, LETTERS_AND_DIGITS, 14),
  (random) =>
    randomText(random, LETTERS_AND_DIGITS, 2) + randomText(random, `${LETTERS_AND_DIGITS}!#%^*@+-_`, 14),
  (random) => `${capital(pick(random, WORDS))}${randomText(random, DIGITS, 4)}!`,
  (random) => `${pick(random, WORDS)}-${pick(random, WORDS)}-${randomText(random, DIGITS, 2)}`,
  (random) => pick(random, WORDS) + pick(random, WORDS) + pick(random, WORDS),
];
const KEYS: ((random: Random) => string)[] = [
  (random) => randomText(random, `${DIGITS}abcdef`, 32),
  (random) => randomText(random, LETTERS_AND_DIGITS, 40),
  (random) => `${randomText(random, `${LETTERS_AND_DIGITS}+/`, 43)}=`,
  (random) => [8, 4, 4, 4, 12].map((length) => randomText(random, `${DIGITS}abcdef`, length)).join('-'),
];
const PASSWORD_NAMES = [
  'password',
  'db pass',
  'mysql pwd',
  'smtp password',
  'admin passwd',
  'key passphrase',
];
const KEY_NAMES = [
  'api key',
  'client secret',
  'encryption key',
  'secret key base',
  'access token',
  'aws secret access key',
  'billing key',
  'deploy token',
];

interface Named {
  upper: string;
  snake: string;
  camel: string;
  dashed: string;
  value: string;
}

const NAMED: Record<string, ((named: Named) => string)[]> = {
  env: [
    ({ upper, value }) => `${upper}=${value}`,
    ({ upper, value }) => `export ${upper}="${value}"`,
    ({ upper, value }) => `docker run -e ${upper}='${value}' app`,
    ({ upper, value }) => `ENV ${upper} ${value}`,
  ],
  YAML: [
    ({ snake, value }) => `app:\n  ${snake}: ${value}\n  port: 80`,
    ({ camel, value }) => `${camel}: '${value}' # rotated monthly`,
    ({ upper, value }) => `env:\n  - name: ${upper}\n    value: ${value}`,
  ],
  JSON: [
    ({ camel, value }) => JSON.stringify({ [camel]: value, port: 80 }),
    ({ upper, value }) => JSON.stringify([{ name: upper, value }], null, 2),
    ({ snake, value }) => JSON.stringify({ body: JSON.stringify({ [snake]: value }) }),
    ({ upper, value }) => JSON.stringify({ output: `PORT=80\n${upper}=${value}\nDEBUG=0` }),
  ],
  'TOML, INI, XML': [
    ({ snake, value }) => `[app]\n${snake} = "${value}"`,
    ({ snake, value }) => `[app]\n${snake} = ${value}`,
    ({ dashed, value }) => `app.datasource.${dashed}=${value}`,
    ({ camel, value }) => `<${camel}>${value}</${camel}>`,
  ],
  flags: [
    ({ dashed, value }) => `deploy --${dashed}=${value} --verbose`,
    ({ dashed, value }) => `deploy --${dashed} '${value}'`,
  ],
  code: [
    ({ camel, value }) => `const ${camel}: string = '${value}';`,
    ({ snake, value }) => `connect(host, ${snake}="${value}")`,
    ({ camel, value }) => `${camel} := "${value}"`,
    ({ upper, value }) => `os.environ["${upper}"] = "${value}"`,
    ({ upper, value }) => `define('${upper}', '${value}');`,
  ],
};

const WITH_PASSWORD: Record<string, ((value: string) => string)[]> = {
  URLs: [
    (value) => `postgres://app:${value}@db.example:5432/shop`,
    (value) => `redis://:${value}@cache.example`,
    (value) => `Server=db.example;User Id=app;Password=${value};Encrypt=true`,
  ],
  commands: [
    (value) => `mysql -u app -p'${value}' shop`,
    (value) => `sshpass -p '${value}' ssh app@host.example`,
    (value) => `curl -u 'app:${value}' https://api.example`,
    (value) => `CREATE USER app WITH PASSWORD '${value}';`,
    (value) => `machine git.example login app password ${value}`,
  ],
  prose: [
    (value) => `Hello, my password is ${value} and I cannot sign in.`,
    (value) => `The password for the staging box is "${value}".`,
    (value) => `Sign in as app with the password ${value} please.`,
    (value) => `**Password:** \`${value}\``,
  ],
};

const WITH_KEY: Record<string, ((value: string) => string)[]> = {
  URLs: [(value) => `https://api.example/v1/items?page=2&api_key=${value}&sort=name`],
  headers: [
    (value) => `Authorization: Bearer ${value}`,
    (value) => `curl -H "X-Api-Key: ${value}" https://api.example`,
    (value) => `Cookie: theme=dark; sid=${value}`,
  ],
  prose: [(value) => `Our API key is ${value}, keep it safe.`],
};

function shaped(random: Random): Seed[] {
  const run = (length: number): string => randomText(random, LETTERS_AND_DIGITS, length);
  const body = Array.from({ length: 6 }, () => randomText(random, `${LETTERS_AND_DIGITS}+/`, 64)).join('\n');
  const tokens = [
    `ghp_${run(36)}`,
    `sk-proj-${run(48)}`,
    `sk_live_${run(24)}`,
    `glpat-${run(20)}`,
    `npm_${run(36)}`,
    `AKIA${randomText(random, `${UPPER}234567`, 16)}`,
    `xoxb-${randomText(random, DIGITS, 12)}-${randomText(random, DIGITS, 12)}-${run(24)}`,
    `eyJ${run(33)}.eyJ${run(80)}.${run(43)}`,
  ];
  const block = ['BEGIN', 'END'].map((word) => `-----${word} RSA PRIVATE KEY-----`).join(`\n${body}\n`);
  return [
    ...tokens.map((secret) => ({ place: 'known shapes', secret, text: `Try ${secret} next.` })),
    { place: 'known shapes', secret: body, text: block },
  ];
}

/** One new secret for each way to write one. */
export function seeds(random: Random): Seed[] {
  function named(): Named {
    const isPassword = random() < 0.5;
    const spaced = pick(random, isPassword ? PASSWORD_NAMES : KEY_NAMES);
    const snake = spaced.replaceAll(' ', '_');
    return {
      snake,
      upper: snake.toUpperCase(),
      dashed: spaced.replaceAll(' ', '-'),
      camel: spaced.replace(/ \w+/g, (word) => capital(word.trim())),
      value: pick(random, isPassword ? PASSWORDS : KEYS)(random),
    };
  }
  const written = <Input>(
    places: Record<string, ((input: Input) => string)[]>,
    make: () => [input: Input, secret: string],
  ): Seed[] =>
    Object.entries(places).flatMap(([place, forms]) =>
      forms.map((form) => {
        const [input, secret] = make();
        return { place, secret, text: form(input) };
      }),
    );
  const oneOf = (makers: typeof KEYS) => (): [string, string] => {
    const secret = pick(random, makers)(random);
    return [secret, secret];
  };
  return [
    ...written(NAMED, () => {
      const input = named();
      return [input, input.value];
    }),
    ...written(WITH_PASSWORD, oneOf(PASSWORDS)),
    ...written(WITH_KEY, oneOf(KEYS)),
    ...shaped(random),
  ];
}
