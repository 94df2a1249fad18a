#!/usr/bin/env node
import manifest from '../../package.json' with { type: 'json' };

const [command, ...args] = process.argv.slice(2);
const relayEvent = async () => (await import('./guard/hook/relay.ts')).relayEvent(manifest.version, args);

// Scripts ask for the version often, and an agent runs a hook for every call. Loading the parser would double their time.
if (command === '--version' && args.length === 0) console.log(manifest.version);
else if (command !== 'hook' || !(await relayEvent())) await (await import('./program.ts')).main();
