import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { EngineName } from '../engine.ts';
import { SandboxError } from '../errors.ts';
import { tryParseJson, tryReadText } from '../try-read.ts';
import type { ImageReference } from './reference.ts';

export interface RegistryLogin {
  /** `user:password` in Base64. */
  basic?: string;
  /** An OAuth refresh token, which the token server exchanges. */
  identityToken?: string;
  /** A bearer token for the registry itself. */
  registryToken?: string;
}

const text = z.string().nullish();
const passwordSchema = z.object({ auth: text, username: text, password: text });
const entrySchema = passwordSchema.extend({ identitytoken: text, registrytoken: text });
const loginsSchema = z.object({
  auths: z.record(z.string(), entrySchema).nullish(),
  credHelpers: z.record(z.string(), z.string()).nullish(),
  credsStore: text,
});
const helperSchema = z.object({ Username: z.string(), Secret: z.string() });

const DOCKER_HUB = 'https://index.docker.io/v1/';

/** The files that hold logins, in the order in which the engine reads them. */
function loginFiles(engine: EngineName): string[] {
  const { DOCKER_CONFIG, REGISTRY_AUTH_FILE, XDG_CONFIG_HOME, XDG_RUNTIME_DIR } = process.env;
  const docker = join(DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json');
  if (engine === 'docker') return [docker];
  if (REGISTRY_AUTH_FILE) return [REGISTRY_AUTH_FILE];
  const runtime = XDG_RUNTIME_DIR
    ? join(XDG_RUNTIME_DIR, 'containers')
    : `/run/containers/${process.getuid?.()}`;
  const config = join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'containers');
  return [join(runtime, 'auth.json'), join(config, 'auth.json'), docker];
}

const basicOf = (user: string, password: string) => Buffer.from(`${user}:${password}`).toString('base64');

/** An old-style key is a URL, of which only the host counts. Podman's keys may also name a namespace or a repository. */
function scopeOf(key: string): string {
  const scope = /^https?:\/\/([^/]*)/.exec(key)?.[1] ?? key;
  return scope.toLowerCase().replace(/^(?:index|registry-1)\.docker\.io(?=\/|$)/, 'docker.io');
}

/** Returns the most specific key that covers an image. */
function keyFor(entries: object, { registry, repository }: ImageReference): string | undefined {
  const name = `${scopeOf(registry)}/${repository}/`;
  return Object.keys(entries)
    .filter((key) => name.startsWith(`${scopeOf(key)}/`))
    .sort((a, b) => scopeOf(b).length - scopeOf(a).length || a.length - b.length)[0];
}

function askHelper(helper: string, server: string): RegistryLogin | undefined {
  const program = `docker-credential-${helper}`;
  const { stdout } = spawnSync(program, ['get'], { input: server, timeout: 10_000, encoding: 'utf8' });
  if (stdout?.includes('credentials not found')) return undefined;
  const reply = tryParseJson(helperSchema, stdout);
  const hint = `Check that it is installed, and that it gives a login for ${server}.`;
  if (!reply) throw new SandboxError(`${program} failed.`, { hint });
  const { Username, Secret } = reply;
  if (Secret === '') return undefined;
  return Username === '<token>' ? { identityToken: Secret } : { basic: basicOf(Username, Secret) };
}

function readLogins(file: string): z.output<typeof loginsSchema> {
  // Most of these files do not exist.
  const logins = tryParseJson(loginsSchema, tryReadText(file)?.trim() || '{}');
  if (logins) return logins;
  throw new SandboxError(`${file} is not a valid file of registry logins.`, {
    hint: 'Correct it, or log in again.',
  });
}

function loginIn(file: string, engine: EngineName, image: ImageReference): RegistryLogin | undefined {
  const logins = readLogins(file);
  const [auths, helpers] = [logins.auths ?? {}, logins.credHelpers ?? {}];
  const [key, helperKey] = [keyFor(auths, image), keyFor(helpers, image)];
  // Docker asks its credential store about every registry, whether or not the file lists it.
  const store = engine === 'docker' || key !== undefined ? logins.credsStore : undefined;
  const helper = helperKey === undefined ? store : helpers[helperKey];
  const server = helperKey ?? key ?? (scopeOf(image.registry) === 'docker.io' ? DOCKER_HUB : image.registry);
  const fromHelper = helper ? askHelper(helper, server) : undefined;
  if (fromHelper || key === undefined) return fromHelper;
  const { auth, username, password, identitytoken, registrytoken } = auths[key] ?? {};
  const login = {
    basic: auth || (username && password ? basicOf(username, password) : undefined),
    identityToken: identitytoken || undefined,
    registryToken: registrytoken || undefined,
  };
  return Object.values(login).some(Boolean) ? login : undefined;
}

/**
 * Returns what `podman login` or `docker login` stored for an image. A broken file or helper throws, because a pull
 * without the login would fail, and the image's developer would be blamed.
 */
export function registryLogin(engine: EngineName, image: ImageReference): RegistryLogin | undefined {
  for (const file of loginFiles(engine)) {
    const login = loginIn(file, engine, image);
    if (login) return login;
  }
  return undefined;
}
