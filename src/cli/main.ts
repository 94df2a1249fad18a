#!/usr/bin/env node
import manifest from '../../package.json' with { type: 'json' };

// Scripts ask for the version often, and loading the parser would double its time.
if (process.argv.length === 3 && process.argv[2] === '--version') console.log(manifest.version);
else await (await import('./program.ts')).main();
