import type { KeyObject } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { PlacementOptions, Store } from '../../../store/index.ts';
import {
  type AddressPolicy,
  type AgentEnvironment,
  type AuditorSettings,
  type AuditRequest,
  agentNameSchema,
  DownloadError,
  fetchManifest,
  type ManifestEntry,
  performAudit,
  readEnvironmentFile,
} from '../../index.ts';

/** What the listener needs in order to audit a request and sign the result. */
export interface RequestAuditor {
  store: Store;
  home: string;
  key: KeyObject;
  settings: AuditorSettings;
  /** Limits where a manifest may be fetched from. */
  sources: AddressPolicy;
  placement: PlacementOptions;
  environmentOf(developer: string, agentName: string): Promise<AgentEnvironment>;
  signal: AbortSignal;
}

/** Reads `FOLDER/DEVELOPER/NAME.env`. Anyone can use any name, so the name alone would give an agent another's keys. */
export async function readAgentSecrets(folder: string, developer: string, name: string) {
  const subfolders = existsSync(folder) ? readdirSync(folder) : [];
  const own = subfolders.find((subfolder) => subfolder.toLowerCase() === developer.toLowerCase());
  const file = own && agentNameSchema.safeParse(name).success && join(folder, own, `${name}.env`);
  return file && existsSync(file) ? readEnvironmentFile(file) : {};
}

/** With `mayRetry`, a download that may succeed later throws. Otherwise a failed download fails the audit. */
export async function auditRequest(
  { store, settings, sources, placement, environmentOf, signal }: RequestAuditor,
  runId: string,
  task: { request: AuditRequest; expectedName: string; manifestUrl: string; mayRetry: boolean },
): Promise<void> {
  const { manifestUrl, ...options } = task;
  const manifest = await fetchManifest(manifestUrl, sources, signal).catch((error): ManifestEntry => {
    if (!(error instanceof DownloadError) || (task.mayRetry && !error.isPermanent)) throw error;
    return { event: 'manifest', source: manifestUrl, problem: error.message };
  });
  const environment = await environmentOf(task.request.developer, task.expectedName);
  await performAudit(store, runId, placement, { ...settings, ...options, manifest, environment, signal });
}
