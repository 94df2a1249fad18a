import type { KeyObject } from 'node:crypto';
import { OpenAPIHono } from '@hono/zod-openapi';
import type { MiddlewareHandler } from 'hono';
import type { Bench } from '../bench/index.ts';
import type { Thresholds } from '../gate/index.ts';
import { Refusal } from '../util/http/index.ts';
import { needsApprover } from './access.ts';
import type { BackgroundRuns, Workplace } from './bench/background-runs.ts';
import type { RunReader } from './bench/run-reader.ts';

/** What the routes for cases, targets, runs and reports work with. */
export interface GateOptions extends Omit<Workplace, 'log'> {
  runs: BackgroundRuns;
  reader: RunReader;
  bench: Bench;
  /** For a gate that names none, and for evidence. */
  thresholds: Thresholds;
  evidenceKey: KeyObject | undefined;
  approverSecret: string;
}

/** A group of routes whose validation errors have the API's one shape. */
export function createRouter(): OpenAPIHono {
  return new OpenAPIHono({
    defaultHook(result) {
      if (result.success) return;
      const problems = result.error.issues.map(
        ({ path, message }) => `${path.join('.') || result.target}: ${message}`,
      );
      throw new Refusal(
        400,
        'invalid_request',
        `${problems.slice(0, 10).join('; ')}.`,
        'Send application/json as /api/v1/openapi.json describes it.',
      );
    },
  });
}

/** Spread into a route that only a person may use. */
export function forApprover(secret: string): {
  middleware: MiddlewareHandler;
  security: Record<string, string[]>[];
} {
  return { middleware: needsApprover(secret), security: [{ approver: [] }, { approver: [], token: [] }] };
}
