// `npm run bench` runs both parts, and `npm run bench -- engine` or `-- guard` one.
const wanted = process.argv[2];
if (wanted !== 'guard') await import('./engine.ts');
if (wanted !== 'engine') await import('./guard.ts');

export {};
