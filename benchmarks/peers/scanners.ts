// Runs each scanner over the same texts. None of them is shown a label.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../src/util/index.ts';
import { article } from '../corpus.ts';
import { near } from '../live-fixtures.ts';
import { NPM_PEERS, PYTHON } from './install.ts';
import { openMantlet, openVard, type Scanner, VARD_PRESETS } from './node-scanners.ts';

/** `flagged` is null where the scanner failed. */
export interface Outcome {
  flagged: boolean | null;
  ms: number;
}

/** One outcome for each text, or the reason why the scanner could not start. */
export type Scan = { name: string } & ({ outcomes: Outcome[] } | { problem: string });

const WARM_UP = Array.from({ length: 50 }, (_each, seed) => article(500, seed));

async function outcomeOf(scanner: Scanner, text: string): Promise<Outcome> {
  const start = performance.now();
  try {
    return { flagged: await scanner(text), ms: performance.now() - start };
  } catch {
    return { flagged: null, ms: performance.now() - start };
  }
}

async function scanInNode(name: string, open: () => Promise<Scanner>, texts: string[]): Promise<Scan> {
  try {
    const scanner = await open();
    for (const text of WARM_UP) await scanner(text);
    const outcomes: Outcome[] = [];
    for (const text of texts) outcomes.push(await outcomeOf(scanner, text));
    return { name, outcomes };
  } catch (error) {
    return { name, problem: messageOf(error) };
  }
}

/** Through files, since the peers print to both streams. */
function scanInPython(texts: string[]): Scan[] {
  const cwd = mkdtempSync(join(tmpdir(), 'mantlet-bench-'));
  try {
    writeFileSync(join(cwd, 'in.json'), JSON.stringify({ warm_up: WARM_UP, texts }));
    const args = [near('peers/scanners.py'), 'in.json', 'out.json'];
    const { status, stderr, error } = spawnSync(PYTHON, args, {
      cwd,
      stdio: ['ignore', 'ignore', 'pipe'],
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    if (status !== 0) throw new Error(`The Python peers failed: ${error ?? String(stderr).slice(-2000)}`);
    return JSON.parse(readFileSync(join(cwd, 'out.json'), 'utf8'));
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export async function scanWithAll(texts: string[]): Promise<Scan[]> {
  const scans = [await scanInNode('Mantlet: scan', openMantlet, texts)];
  for (const preset of VARD_PRESETS) {
    const name = `vard ${NPM_PEERS['@andersmyrmel/vard']}: ${preset}`;
    scans.push(await scanInNode(name, () => openVard(preset), texts));
  }
  return [...scans, ...scanInPython(texts)];
}
