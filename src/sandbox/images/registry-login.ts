import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { EngineName } from '../engine.ts';

const loginsSchema = z.object({
  auths: z.record(z.string(), z.object({ auth: z.string().optional() })).default({}),
  credHelpers: z.record(z.string(), z.string()).default({}),
  credsStore: z.string().optional(),
});
const helperSchema = z.object({ Username: z.string(), Secret: z.string() });

/** In the order in which the engine reads them. */
function loginFiles(engine: EngineName): string[] {
  const { DOCKER_CONFIG, REGISTRY_AUTH_FILE, XDG_CONFIG_HOME, XDG_RUNTIME_DIR } = process.env;
  const docker = join(DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json');
  if (engine === 'docker') return [docker];
  if (REGISTRY_AUTH_FILE) return [REGISTRY_AUTH_FILE];
  return [
    XDG_RUNTIME_DIR
      ? join(XDG_RUNTIME_DIR, 'containers/auth.json')
      : `/run/containers/${process.getuid?.()}/auth.json`,
    join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'containers/auth.json'),
    docker,
  ];
}

function loginIn(file: string, keys: string[]): string | undefined {
  const { auths, credHelpers, credsStore } = loginsSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
  const key = keys.find((each) => Object.hasOwn(auths, each) || Object.hasOwn(credHelpers, each));
  if (key === undefined) return undefined;
  const helper = credHelpers[key] ?? credsStore;
  if (!helper) return auths[key]?.auth;
  const { stdout } = spawnSync(`docker-credential-${helper}`, ['get'], { input: key, timeout: 10_000 });
  const { Username, Secret } = helperSchema.parse(JSON.parse(String(stdout)));
  return Buffer.from(`${Username}:${Secret}`).toString('base64');
}

/** What `podman login` or `docker login` stored for a registry, as `user:password` in Base64. */
export function registryLogin(engine: EngineName, registry: string): string | undefined {
  const keys = [registry, registry === 'docker.io' ? 'https://index.docker.io/v1/' : `https://${registry}`];
  for (const file of loginFiles(engine)) {
    try {
      const login = loginIn(file, keys);
      if (login) return login;
    } catch {
      // Most of these files do not exist. Without a login, the registry says what is missing.
    }
  }
  return undefined;
}
