import type { KeyObject } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Placement, Store } from '../../../store/index.ts';
import {
  type AgentEnvironment,
  type AuditBundle,
  type AuditRequest,
  agentNameSchema,
  auditsIn,
  buildAuditBundle,
  bundleFolder,
  type Examiner,
  fetchManifest,
  type ManifestEntry,
  placeAudit,
  type Reach,
  readEnvironmentFile,
  type SandboxOptions,
  SourceError,
  saveBundle,
  savedHashes,
  storeAudit,
} from '../../index.ts';

export interface Order {
  runId: string;
  request: AuditRequest;
  agentName: string;
  manifestUrl: string;
  /** If not, a manifest or an image that cannot be had fails the audit. */
  mayRetry: boolean;
}

/** What the listener asks of whoever does the audits. */
export interface Auditing {
  audit(order: Order): Promise<void>;
  /** The bundle of an audit that is done, which is on disk by the time that this resolves. */
  bundleOf(runId: string): Promise<AuditBundle | undefined>;
}

export interface AuditingOptions {
  store: Store;
  home: string;
  key: KeyObject;
  /** Where a manifest may be fetched from. */
  sources: Reach;
  sandbox: Omit<SandboxOptions, 'environment' | 'mayRetry'>;
  environmentOf(agent: { developer: string; agentName: string }): Promise<AgentEnvironment>;
  examiner(): Examiner;
  placement?: Placement;
  signal: AbortSignal;
}

/** Reads `FOLDER/DEVELOPER/NAME.env`. A name is unique only for its developer, so the name alone would give keys away. */
export function secretsIn(folder: string): AuditingOptions['environmentOf'] {
  return async ({ developer, agentName }) => {
    const own =
      existsSync(folder) &&
      readdirSync(folder).find((name) => name.toLowerCase() === developer.toLowerCase());
    const file = own && agentNameSchema.safeParse(agentName).success && join(folder, own, `${agentName}.env`);
    return file && existsSync(file) ? readEnvironmentFile(file) : {};
  };
}

export function auditingWith({
  store,
  home,
  key,
  sources,
  sandbox,
  environmentOf,
  examiner,
  placement = { local: true, log: () => {} },
  signal,
}: AuditingOptions): Auditing {
  return {
    async audit({ runId, request, agentName, manifestUrl, mayRetry }) {
      const manifest = await fetchManifest(manifestUrl, sources, signal).catch((error): ManifestEntry => {
        if (!(error instanceof SourceError) || (mayRetry && !error.isLasting)) throw error;
        return { event: 'manifest', source: manifestUrl, problem: error.message };
      });
      const where = {
        ...sandbox,
        mayRetry,
        environment: await environmentOf({ developer: request.developer, agentName }),
      };
      await storeAudit(
        store,
        runId,
        await placeAudit(store, placement, {
          manifest,
          where,
          expectedName: agentName,
          request,
          examiner: examiner(),
          signal,
        }),
      );
    },

    async bundleOf(runId) {
      const stored = await auditsIn(store).get(runId);
      const bundle = stored && buildAuditBundle(stored, key);
      if (!bundle) return undefined;
      const folder = bundleFolder(home, runId);
      saveBundle(folder, bundle.files);
      // One that was saved under an earlier key is kept, and is what the chain must name.
      return { ...bundle, ...savedHashes(folder) };
    },
  };
}
