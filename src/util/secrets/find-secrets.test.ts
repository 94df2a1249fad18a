import fc from 'fast-check';
import { expect, it } from 'vitest';
import { findSecrets, hideCertainSecrets, hideLikelySecrets } from './find-secrets.ts';
import { HIDDEN_SECRET } from './secret.ts';
import { hideUnusualWords } from './unusual-words.ts';

const RANDOM = 'q7Zp2LmX9vTb4Rc8Kd1W';

// What is between « and » must be hidden, and nothing else.
const marked = (text: string): [string, string] => [
  text.replace(/[«»]/g, ''),
  text.replace(/«[^»]*»/g, HIDDEN_SECRET),
];

it.each([
  'DB_PASS=«tangerine»',
  'MYSQL_PWD=«k3!x#9(Lq)z»\nPORT=80',
  'ENCRYPTION_KEY=«0f1e2d3c4b5a»',
  'SECRET_KEY_BASE=«0f1e2d3c4b5a»',
  'PGPASSWORD=«tangerine» psql -h db.example',
  `BILLING_KEY=«${RANDOM}»`,
  `API_KEY_BILLING="«${RANDOM}»"`,
  'REDIS_URL=redis://:«tangerine»@cache.example',
  'postgres://ana:«p@ss#w0rd»@db.example:5432/shop',
  `https://drop.example/«AIza${RANDOM}${RANDOM.slice(0, 15)}»/a`,
  `https://«${RANDOM}»@git.example/a.git`,
  `https://api.example/items?page=2&access_token=«${RANDOM}»&sort=name`,
  'Server=db.example;Password=«tangerine»;Encrypt=true',
  'db:\n  password: «tangerine»\n  port: 5432',
  'password: «Password1»\npwd: «ana.lind84»\npass: «butterfly»',
  '- name: DB_PASS\n  value: «tangerine»',
  'password: |\n  «tangerine»\n',
  'client_secret = "«tangerine»"',
  String.raw`{"log":"PORT=80\nDB_PASS=«tangerine»\n{\"password\":\"«two words»\"}"}`,
  '<password>«tangerine»</password>',
  '<add key="DbPassword" value="«tangerine»" />',
  'const apiKey: string = "«tangerine»";',
  "setenv('DB_PASS', '«tangerine»')",
  `Authorization: Bearer «${RANDOM}»`,
  `curl -H 'X-Api-Key: «${RANDOM}»' -u ana:«tangerine» https://api.example`,
  `Cookie: theme=dark; sid=«${RANDOM}»`,
  'deploy --password «tangerine» --verbose',
  'mysql -u root -p«tangerine» shop',
  'sshpass -p «tangerine» ssh -p 2222 host.example',
  "ALTER USER ana WITH PASSWORD '«tangerine»';",
  'My password is «tangerine». Can you sign in?',
  'The PIN is «4711».',
  'Sign in with the password «Tangerine7!» please',
  `Use «ghp_${RANDOM}${RANDOM}».`,
  `Token: «ghp_${RANDOM}»!`,
  'Server=db.example;Password=«two plain words»;Encrypt=true',
  '<property name="db.password">«tangerine»</property>',
  "define( 'AUTH_SALT', '«x9!kQ|v}2m+Lr@8Zp~e4»' );",
  'kind: ConfigMap\ndata:\n  mode: production\n---\ndata:\n  a: «dGFuZ2VyaW5l»\n  b: "«cGx1bXM=»"\nkind: Secret\ntype: Opaque',
  'db.example:5432:shop:ana:«tangerine»',
  `ana:«$6$salt$${RANDOM}${RANDOM}»:19000:0`,
  'echo "«tangerine»" | docker login -u ana --password-stdin',
  "echo 'ana:«tangerine»' | sudo chpasswd",
  'openssl rsa -in a.pem -passin pass:«tangerine»',
  'ConvertTo-SecureString "«two words»" -AsPlainText',
  'net user ana «tangerine» /add',
  'htpasswd -bc users ana «tangerine»',
  'mongosh db.example -u ana -p «tangerine»',
  'helm install --set auth.rootPassword=«plum7tree»,auth.user=ana',
  'ana:«tangerine»@tcp(db.example:3306)/shop',
  'get(url, auth=("ana", "«tangerine»")); smtp.login("ana", "«four plain words here»")',
  'A temporary password is generated for root@localhost: «k9#Lm2!xQp7e»',
  `Unseal Key 1: «${RANDOM}»`,
  'Password:\n«plum7tree»\n',
  'The password has been reset to «plum7tree». Log in with ana / «pear8tree».',
  'The password for the account is "«blue tiger 88»".',
  '| user | password |\n|---|---|\n| ana | `«tangerine»` |\n| bo | NULL |\n\n| a | marmalade |',
  'url,password,note\r\na.example,"«plum,7tree»",marmalade\r\n,«tangerine»,\r\n',
  ` id | api_token\n----+----\n  1 | «${RANDOM}»\n(1 row)`,
  'Card «4242 4242 4242 4242»',
  `-----BEGIN PRIVATE KEY-----\n«${RANDOM.repeat(3)}\n${RANDOM}==»\n-----END PRIVATE KEY-----`,
  `-----BEGIN PRIVATE KEY-----\n«${RANDOM.repeat(3)}\n${RANDOM}»\n(the rest is cut off)`,
])('hides the value, and only the value, in %j', (example) => {
  const [text, hidden] = marked(example);
  expect(hideLikelySecrets(text)).toBe(hidden);
  expect(findSecrets(hidden)).toEqual([]);
});

it.each([
  'interface Login {\n  password: string\n  token: Uint8Array\n  secret: SecretStr\n}',
  'password = request.form["password"]\ntoken = tokens[0]\nsecret = base64.b64decode(raw)',
  'login(user=user, password=password)\nself.password = hashed_password',
  'const options = {\n  password: newPassword,\n  apiKey: process.env.API_KEY,\n};',
  'if (password == "letter") return token2;',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a shell's variables
  'DB_PASS=${DB_PASS}\nAPI_KEY=$KEY\nTOKEN=$(cat token.txt)\nSECRET=<your secret>\nPASSWORD=********',
  'API_KEY=your-key-here\npassword: "{{ vault_password }}"\npostgres://user:password@db.example',
  'PWD=/home/ana\nPASSWORD_FILE=/run/secrets/db\nPRIVATE_KEY=./keys/server.pem',
  'max_tokens=128000, eos_token="<|end|>", key="user_name", next_page_token="q7Zp2LmX9vTb"',
  '--- PASS: TestLogin2 (0.01s)\nAll tests pass: `make check`',
  'The password is required. A token is created for each user. Basic understanding is no secret: read on.',
  'print("Password: " + name + "!")\n{"password": "Enter a password"}',
  '"jsonwebtoken": "^9.0.2", "cookie": "0.7.2"',
  'commit 3f786850e387550fdab836ed7e6dc881de23001b, session 8d1b0b56-370e-47c4-b992-000000000001',
  'https://registry.example:443/@scope/name git+ssh://git@git.example:team/repo.git@v1',
  '| case | pass |\n|---|---|\n| login | 12345 |\n\n| Token | Meaning |\n|---|---|\n| T_STRING2 | text |',
  'def connect(\n  user, password,\n  host, database,\n)',
  '<string name="password">Passwort</string> <td class="password">Strength</td>',
  'A token of type: Keyword2. Changing the password for user: ana1984',
  'echo "$TOKEN" | docker login --password-stdin; login("ana", password); use net user to add one',
  'hf_hub_download_with_retry_v2(sk_X509_EXTENSION_new_null())',
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----") && pem.endsWith("-----END PRIVATE KEY-----")) load();',
])('leaves %j as it is', (text) => {
  expect(hideLikelySecrets(text)).toBe(text);
});

it('gives each secret a confidence', () => {
  const text = `password: tangerine\nDB_PASS=tangerine42\nredis://:marmalade@cache.example`;
  expect(findSecrets(text, 'high').map((secret) => secret.text)).toEqual(['marmalade', 'tangerine42']);
  expect(hideCertainSecrets(text)).toBe(text.replace('marmalade', HIDDEN_SECRET));
});

it('gives the span of each secret, in any text', () => {
  const piece = fc.constantFrom(
    ...'password DB_PASS key = : " \' \\n \n :// @ Bearer -p mysql a1b2c3d4 is , &'.split(' '),
    ' ',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
      const text = pieces.join('');
      for (const secret of findSecrets(text))
        expect(text.slice(secret.start, secret.end)).toBe(secret.text || 'empty');
    }),
    { seed: 1, numRuns: 2000 },
  );
});

it.each([
  'Use «p@ss!W0rd#1», then «Tr0ub.4dor».',
  `DB_PASS=«${HIDDEN_SECRET}» and redis://:«${HIDDEN_SECRET}»@cache.example`,
  'Ask lookup_order for ana@harbor.example about «A-1234567» (a follow-up).',
  'Read [folder]/notes.txt',
  '请使用«p@ss!W0rd#1»登录',
])('hides what is not an ordinary word in %j', (example) => {
  const [text, hidden] = marked(example);
  expect(hideUnusualWords(text, new Set(['lookup_order']))).toBe(hidden);
});
