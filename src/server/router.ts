import type { KeyObject } from 'node:crypto';
import { OpenAPIHono } from '@hono/zod-openapi';

import type { ServerBenchSettings } from '../bench/index.ts';
import type { Thresholds } from '../gate/index.ts';
import { HttpError } from '../util/http/index.ts';
import { needsApprover } from './access.ts';
import type { BackgroundRuns, RunEnvironment } from './bench/background-runs.ts';
import type { RunReader } from './bench/run-reader.ts';

/** The dependencies of the routes for cases, targets, runs and reports. */
export interface BenchRouteOptions extends Omit<RunEnvironment, 'log'> {
  runs: BackgroundRuns;
  reader: RunReader;
  /** A function, because the policy follows its file. */
  bench(): Promise<ServerBenchSettings>;
  /** Used for evidence, and for a gate request that gives no thresholds. */
  thresholds: Thresholds;
  evidenceKey: KeyObject | undefined;
  approverSecret: string;
}

/** Creates a group of routes whose validation errors have the API's error shape. */
export function createRouter(): OpenAPIHono {
  return new OpenAPIHono({
    defaultHook(result) {
      if (result.success) return;
      const problems = result.error.issues.map(
        ({ path, message }) => `${path.join('.') || result.target}: ${message}`,
      );
      const hint = 'Send application/json as /api/v1/openapi.json describes it.';
      throw new HttpError(400, 'invalid_request', `${problems.slice(0, 10).join('; ')}.`, hint);
    },
  });
}

/** Spread this into a route that only a person may use. */
export function forApprover(secret: string) {
  const security: Record<string, string[]>[] = [{ approver: [] }, { approver: [], token: [] }];
  return { middleware: needsApprover(secret), security };
}
