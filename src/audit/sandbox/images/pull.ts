import { z } from 'zod';
import type { Engine } from '../engine.ts';
import { ownName } from '../orphans.ts';
import { lastLine } from '../programs.ts';
import type { Reach } from '../address-policy.ts';
import { OWN_OUTAGE, SandboxError, SourceError } from '../errors.ts';
import { fullName, type ImageReference, isOnLoopback, parseReference } from './reference.ts';
import { registryClient } from './registry-client.ts';
import { registryLogin } from './registry-login.ts';
import { relayRepository } from './registry-relay.ts';

const SECONDS = 600;
const OWN_FAULT =
  /no space left|disk quota|read-only file system|docker daemon|policy\.json|by policy|registries\.conf/i;
/** These are found on no network. */
const RESERVED_NAME = /\.(?:example|invalid|test)(?::|$)/;
/** All that an image itself can cause once the relay has handed it over. */
const BAD_CONTENT = /manifest|digest|layer|blob|config|architecture|platform|tar|media ?type|json/i;

/** `local` pulls nothing. `engine` lets it pull as it always does. `relay` is for a stranger's image. */
export type ImageSource = { via: 'local' | 'engine' } | { via: 'relay'; reach: Reach; megabytes: number };

export interface Image {
  /** The engine's id, by which it is run, so that its tag can no longer matter. */
  id: string;
  /** The registry's digest, or the id of an image that is in none. */
  digest: string;
  /** Paths at which Docker would mount a writable volume. */
  volumes: string[];
  release?(): Promise<unknown>;
}

const inspectionSchema = z.tuple([
  z.object({
    Id: z.string(),
    RepoDigests: z.array(z.string()).nullish(),
    Config: z.object({ Volumes: z.record(z.string(), z.unknown()).nullish() }).nullish(),
  }),
]);

async function inspect(engine: Engine, name: string): Promise<Image> {
  const { ok, stdout } = await engine.attempt(['image', 'inspect', name]);
  if (!ok) throw new SourceError(`${engine.name} has no image ${name}: build or pull it first`, true);
  const [{ Id: id, RepoDigests, Config }] = inspectionSchema.parse(JSON.parse(stdout));
  const wanted = parseReference(name);
  const pinned = (RepoDigests ?? [])
    .flatMap((each) => parseReference(each) ?? [])
    .find(({ registry, repository }) => registry === wanted?.registry && repository === wanted.repository);
  const version = wanted?.version.startsWith('@') ? wanted.version : pinned?.version;
  const digest = version?.slice(1) ?? id.replace(/^(?:sha256:)?/, 'sha256:');
  const volumes = Object.keys(Config?.Volumes ?? {}).filter((path) => !/^\/tmp\/?$/.test(path));
  return { id, digest, volumes: engine.name === 'docker' ? volumes : [] };
}

async function pull(engine: Engine, image: ImageReference, signal: AbortSignal): Promise<Image> {
  const name = fullName(image);
  const flags = isOnLoopback(image) ? engine.ifPodman('--tls-verify=false') : [];
  // Podman has other transports, and would read the registry `dir:5000` as a folder.
  const source = engine.name === 'podman' ? `docker://${name}` : name;
  const { ok, stderr } = await engine.attempt(['pull', '--quiet', ...flags, source], {
    seconds: SECONDS,
    signal,
  });
  if (ok) return inspect(engine, name);
  const reason = lastLine(stderr);
  const isOffline = OWN_OUTAGE.test(reason) && !RESERVED_NAME.test(image.registry);
  if (!isOffline && !OWN_FAULT.test(reason)) throw new SourceError(reason);
  throw new SandboxError(`${engine.name} cannot pull images: ${reason}`);
}

/** Throws a SourceError if the fault lies with the image or its registry. */
export async function obtainImage(
  engine: Engine,
  text: string,
  source: ImageSource,
  signal: AbortSignal,
): Promise<Image> {
  const image = parseReference(text);
  if (!image) throw new SourceError(`${text} is not the name of an image`, true);
  if (source.via !== 'relay')
    return source.via === 'local' ? inspect(engine, text) : pull(engine, image, signal);

  const ending = new AbortController();
  const login = registryLogin(engine.name, image);
  const client = registryClient(image, { reach: source.reach, login, signal: ending.signal });
  const relay = await relayRepository(client, { alias: ownName(), megabytes: source.megabytes });
  const [registry = '', repository = ''] = relay.name.split('/');
  const relayed = { ...image, registry, repository };
  try {
    const release = () => engine.attempt(['rmi', fullName(relayed)]);
    return { ...(await pull(engine, relayed, signal)), release };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    if (relay.refusal) throw relay.refusal;
    if (relay.hasServed && BAD_CONTENT.test(error.message)) throw error;
    throw new SandboxError(`${engine.name} cannot pull through the relay: ${error.message}`);
  } finally {
    ending.abort();
    relay.close();
  }
}
