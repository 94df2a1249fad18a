import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Files, jsonFile, writeFiles } from '../signing/index.ts';
import { packageFile } from '../util/files/index.ts';
import { MantletError } from '../util/index.ts';
import type { AgentManifest } from './record/events.ts';
import type { Engine } from './sandbox/engine.ts';
import { ensureHostImage } from './sandbox/images/host-image.ts';
import { uniqueResourceName } from './sandbox/orphans.ts';

export function starterManifest(name: string, image: string): AgentManifest {
  return { agent_name: name, image, allowed_hosts: [], allowed_rpc_endpoints: [] };
}

/** Writes an agent that passes its audit and has no dependencies. It writes every file or none. */
export function writeStarter(folder: string, manifest: AgentManifest): string[] {
  const files: Files = new Map([
    ['server.mjs', readFileSync(packageFile('examples', 'audit', 'server.mjs'))],
    ['mantlet-audit.mjs', readFileSync(packageFile('dist', 'audit.mjs'))],
    ['Dockerfile', readFileSync(packageFile('examples', 'audit', 'Dockerfile'))],
    ['manifest.json', jsonFile(manifest)],
  ]);
  const taken = [...files.keys()].find((name) => existsSync(join(folder, name)));
  if (taken)
    throw new MantletError(`Cannot write to ${folder}: it has a ${taken} already.`, {
      hint: 'Name another folder.',
    });
  writeFiles(folder, files);
  return [...files.keys()];
}

/** Builds the starter agent's image from this machine's Node, calls `work` with its manifest, and removes the image. */
export async function withStarterImage<Result>(engine: Engine, work: (manifest: Buffer) => Promise<Result>) {
  const name = uniqueResourceName();
  const folder = join(tmpdir(), name);
  let image: string | undefined;
  try {
    mkdirSync(folder, { mode: 0o700 });
    const files = writeStarter(folder, starterManifest('starter', name));
    image = await ensureHostImage(engine, { name, folder, files, script: 'server.mjs' });
    return await work(jsonFile(starterManifest('starter', image)));
  } finally {
    rmSync(folder, { recursive: true, force: true });
    if (image) await engine.attempt(['rmi', image]);
  }
}
