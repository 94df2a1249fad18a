#!/usr/bin/env node
import manifest from '../../package.json' with { type: 'json' };
import { relayEvent } from './guard/hook/relay.ts';

// Scripts ask for the version often, and an agent runs a hook for every call. Loading the parser would double their time.
async function start([command, ...args]: string[]): Promise<void> {
  if (command === '--version' && args.length === 0) return console.log(manifest.version);
  if (command === 'hook') await relayEvent(manifest.version, args);
  await (await import('./program.ts')).main();
}

// This file is also built as CommonJS, which has no top-level await. With one, Node would not report success for a
// command that is left waiting for nothing, but exit 13.
const failUnfinished = (): never => process.exit(13);
process.once('beforeExit', failUnfinished);
void start(process.argv.slice(2)).then(() => process.off('beforeExit', failUnfinished));
