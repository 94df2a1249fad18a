// `npm run bench` runs every part, and `npm run bench -- NAME...` some.
const PARTS = ['engine', 'guard', 'proxy', 'gateway', 'audit', 'console'];
const wanted = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
for (const part of wanted) {
  if (!PARTS.includes(part)) throw new Error(`There is no part "${part}". Name any of: ${PARTS.join(', ')}.`);
  await import(`./${part}.ts`);
}

export {};
