// `npm run bench` runs every part that is short and needs no files, and `npm run bench -- NAME...` some.
// What follows `sessions`, `soak`, `secrets` or `peers` are that part's arguments.
const PARTS = [
  'engine',
  'workers',
  'guard',
  'proxy',
  'gateway',
  'hooks',
  'gate',
  'stalls',
  'audit',
  'console',
  'monitoring',
];
const args = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
for (const [index, part] of args.entries()) {
  if (part === 'sessions') {
    await (await import('./sessions.ts')).timeSessions(args.slice(index + 1));
    break;
  }
  if (part === 'soak') {
    await (await import('./soak.ts')).soak(args.slice(index + 1));
    break;
  }
  if (part === 'secrets') {
    await (await import('./secrets.ts')).measureRedaction(args.slice(index + 1));
    break;
  }
  if (part === 'peers') {
    (await import('./peers/compare.ts')).compareWithPeers(args.slice(index + 1));
    break;
  }
  if (!PARTS.includes(part))
    throw new Error(
      `There is no part "${part}". Name any of: ${PARTS.join(', ')}, sessions, soak, secrets, peers.`,
    );
  await import(`./${part}.ts`);
}

export {};
