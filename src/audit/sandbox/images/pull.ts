import { z } from 'zod';
import type { AddressPolicy } from '../address-policy.ts';
import type { Engine } from '../engine.ts';
import { DownloadError, LOCAL_OUTAGE, SandboxError } from '../errors.ts';
import { uniqueResourceName } from '../orphans.ts';
import { lastLine } from '../programs.ts';
import { fullName, type ImageReference, isOnLoopback, parseReference } from './reference.ts';
import { registryClient } from './registry-client.ts';
import { registryLogin } from './registry-login.ts';
import { startRelay } from './registry-relay.ts';

const PULL_TIMEOUT_SECONDS = 600;
/** Errors of a pull that are this machine's fault. `stat` is Podman's when `REGISTRY_AUTH_FILE` is missing. */
const LOCAL_FAULT =
  /no space left|disk quota|read-only file system|docker daemon|policy\.json|by policy|registries\.conf|^Error: stat /i;
/** These names never resolve, so a failed lookup is not an outage. */
const RESERVED_NAME = /\.(?:example|invalid|test)(?::|$)/;
/** The only errors that an image can cause once the relay has delivered it. */
const BAD_CONTENT = /manifest|digest|layer|blob|config|architecture|platform|tar|media ?type|json/i;

/** `local` pulls nothing, `engine` is an ordinary pull, and `relay` is for a registry that is not trusted. */
export type ImageSource =
  { via: 'local' | 'engine' } | { via: 'relay'; policy: AddressPolicy; maxMegabytes: number };

export interface PinnedImage {
  /** The engine's id. The image is run by it, so that moving its tag has no effect. */
  id: string;
  /** The registry's digest, or the id if the image is in no registry. */
  digest: string;
  /** Paths at which Docker would mount a writable volume. */
  volumes: string[];
  remove?(): Promise<unknown>;
}

const inspectionSchema = z.object({
  Id: z.string(),
  RepoDigests: z.array(z.string()).nullish(),
  Config: z.object({ Volumes: z.record(z.string(), z.unknown()).nullish() }).nullish(),
});

type RegistryCheck = (pinned: ImageReference) => boolean | Promise<boolean>;

/**
 * Podman lists every digest under which it has ever stored an image, such as a local build's, as if this repository
 * had them all. So if there are several, this returns the first that the registry really has.
 */
async function pinToDigest(wanted: ImageReference, repoDigests: string[], isInRegistry: RegistryCheck) {
  if (wanted.version.startsWith('@')) return wanted;
  const candidates = repoDigests
    .flatMap((reference) => parseReference(reference) ?? [])
    .filter(({ registry, repository }) => registry === wanted.registry && repository === wanted.repository);
  if (candidates.length === 1) return candidates[0];
  for (const candidate of candidates) if (await isInRegistry(candidate)) return candidate;
  return undefined;
}

async function inspect(
  engine: Engine,
  name: string,
  wanted: ImageReference,
  isInRegistry: RegistryCheck = () => true,
): Promise<PinnedImage> {
  const { ok, stdout } = await engine.attempt(['image', 'inspect', name]);
  if (!ok) throw new DownloadError(`${engine.name} has no image ${name}: build or pull it first`, true);
  const { Id: id, RepoDigests, Config } = inspectionSchema.parse(JSON.parse(stdout)[0]);
  const pinned = await pinToDigest(wanted, RepoDigests ?? [], isInRegistry);
  const digest = pinned?.version.slice(1) ?? id.replace(/^(?:sha256:)?/, 'sha256:');
  const volumes = Object.keys(Config?.Volumes ?? {}).filter((path) => !/^\/tmp\/?$/.test(path));
  return { id, digest, volumes: engine.name === 'docker' ? volumes : [] };
}

function attemptPull(engine: Engine, image: ImageReference, signal: AbortSignal) {
  const name = fullName(image);
  const flags = isOnLoopback(image) ? engine.ifPodman('--tls-verify=false') : [];
  // Podman has other transports, and would read the registry `dir:5000` as a folder.
  const args = ['pull', '--quiet', ...flags, engine.name === 'podman' ? `docker://${name}` : name];
  return engine.attempt(args, { timeoutSeconds: PULL_TIMEOUT_SECONDS, signal });
}

/** By default a digest is checked by pulling it, which downloads no layer again. */
async function pull(
  engine: Engine,
  image: ImageReference,
  signal: AbortSignal,
  isInRegistry: RegistryCheck = async (pinned) => (await attemptPull(engine, pinned, signal)).ok,
): Promise<PinnedImage> {
  const { ok, stderr } = await attemptPull(engine, image, signal);
  if (ok) return inspect(engine, fullName(image), image, isInRegistry);

  const reason = lastLine(stderr);
  const isOffline = LOCAL_OUTAGE.test(reason) && !RESERVED_NAME.test(image.registry);
  if (!isOffline && !LOCAL_FAULT.test(reason)) throw new DownloadError(reason);
  throw new SandboxError(`${engine.name} cannot pull images: ${reason}`);
}

/** Throws a `DownloadError` if the image or its registry is at fault. */
export async function obtainImage(engine: Engine, name: string, source: ImageSource, signal: AbortSignal) {
  const image = parseReference(name);
  if (!image) throw new DownloadError(`${name} is not the name of an image`, true);
  if (source.via !== 'relay')
    return source.via === 'local' ? inspect(engine, name, image) : pull(engine, image, signal);

  const done = new AbortController();
  const login = registryLogin(engine.name, image);
  const client = registryClient(image, { policy: source.policy, login, signal: done.signal });
  const repository = uniqueResourceName();
  const relay = await startRelay(client, repository, source.maxMegabytes);
  const relayed = { ...image, registry: relay.address, repository };
  try {
    const remove = () => engine.attempt(['rmi', fullName(relayed)]);
    const wasRelayed: RegistryCheck = ({ version }) => relay.digests.has(version.slice(1));
    return { ...(await pull(engine, relayed, signal, wasRelayed)), remove };
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    if (relay.error) throw relay.error;
    if (relay.wasUsed && BAD_CONTENT.test(error.message)) throw error;
    throw new SandboxError(`${engine.name} cannot pull through the relay: ${error.message}`);
  } finally {
    done.abort();
    relay.close();
  }
}
