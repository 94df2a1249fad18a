await import('./ensure.mjs');

// npm runs scripts in the package's folder, but the user's paths are relative to their own.
process.chdir(process.env.INIT_CWD ?? '.');
if (process.argv.length === 2) process.argv.push('run');
await import('../dist/cli.mjs');
