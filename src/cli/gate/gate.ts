import { join } from 'node:path';
import { gateJunit, gateMarkdown } from '../../gate/index.ts';
import { makeFolder, replaceFile } from '../../util/files/index.ts';
import { EXIT } from '../exit-codes.ts';
import { print, printJson, write } from '../terminal.ts';
import { readRuling } from './gate-runs.ts';
import { renderGate } from './render/gate.ts';

interface GateFlags {
  thresholds?: string;
  format: 'table' | 'json' | 'md' | 'junit';
  json?: boolean;
  all?: boolean;
  out?: string;
  failOnWarn?: boolean;
}

export async function run(names: string[], flags: GateFlags): Promise<number> {
  const ruling = await readRuling(names, flags.thresholds);
  const { gate, comparison } = ruling;
  const json = {
    ...gate,
    pairs: comparison.pairs.filter((pair) => flags.all || pair.class !== 'unchanged_pass'),
  };
  if (flags.out) {
    makeFolder(flags.out);
    const files = {
      'gate.json': `${JSON.stringify(json, null, 2)}\n`,
      'gate.md': gateMarkdown(ruling),
      'gate.xml': gateJunit(ruling),
    };
    for (const [name, content] of Object.entries(files)) await replaceFile(join(flags.out, name), [content]);
  }
  if (flags.json || flags.format === 'json') await printJson(json);
  else if (flags.format === 'table') await print(...renderGate(ruling, flags.all));
  else await write(flags.format === 'md' ? gateMarkdown(ruling) : gateJunit(ruling));
  const warn = flags.failOnWarn ? EXIT.finding : EXIT.done;
  return { fail: EXIT.finding, inconclusive: EXIT.inconclusive, warn, pass: EXIT.done }[gate.verdict];
}
