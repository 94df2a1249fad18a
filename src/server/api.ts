import type { HttpBindings } from '@hono/node-server';
import type { OpenAPIHono } from '@hono/zod-openapi';
import type { MiddlewareHandler } from 'hono';
import manifest from '../../package.json' with { type: 'json' };
import { tooManyValues } from '../util/files/index.ts';
import { HttpError, readRequestBody } from '../util/http/index.ts';
import { needsToken } from './access.ts';
import { type AgentRouteOptions, agentRoutes } from './audit/agents.ts';
import { catalogRoutes } from './bench/catalog.ts';
import { runRoutes } from './bench/runs.ts';
import { trialRoutes } from './bench/trials.ts';
import { reportRoutes } from './gate/reports.ts';
import { approvalRoutes } from './guard/approvals.ts';
import { policyStatusRoutes } from './guard/policy-status.ts';
import { recordRoutes } from './guard/records.ts';
import { replayRoutes } from './guard/replays.ts';
import { sessionRoutes } from './guard/sessions.ts';
import { keepStepOrder } from './guard/step-order.ts';
import { type BenchRouteOptions, createRouter } from './router.ts';
import { classifyApiRequest } from './workers/classify.ts';
import { type HandOverOptions, handOver } from './workers/hand-over.ts';
import { postToWorker } from './workers/post-step.ts';

export interface ApiOptions extends BenchRouteOptions, HandOverOptions, Pick<AgentRouteOptions, 'registry'> {
  /** If it is set, every route but the health checks and the console's own files needs it. */
  token: string | undefined;
}

export const withOpenApi = (api: OpenAPIHono, security?: Record<string, string[]>[]): OpenAPIHono =>
  api.doc31('/openapi.json', {
    openapi: '3.1.0',
    info: { title: 'Mantlet', version: manifest.version },
    servers: [{ url: '/api/v1' }],
    security,
  });

function readBody(maxBody: number): MiddlewareHandler {
  return async ({ env, req }, next) => {
    const { incoming, outgoing } = env as HttpBindings;
    const rawBody = await readRequestBody(incoming, maxBody);
    // A file to replay is checked against the limits for files instead.
    const excess = !req.path.startsWith('/api/v1/replays') && tooManyValues(rawBody.toString());
    if (excess) throw new HttpError(413, 'request_too_large', `The request has ${excess}.`, 'Send less.');
    // Hono's adapter takes a body that has already been read from here.
    Object.assign(incoming, { rawBody });
    outgoing.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
    await next();
  };
}

export function createApi(options: ApiOptions): OpenAPIHono {
  const { service, settings, token, approverSecret, workers } = options;
  const api = createRouter();
  const sessions = sessionRoutes(service, settings, workers && postToWorker(workers, token));
  api.use(needsToken(token, { asBearer: true, approverSecret }));
  if (workers) api.use(keepStepOrder(settings.maxBody), sessions.failedSteps.middleware);
  api.use(handOver(options, classifyApiRequest, (id) => sessions.failedSteps.store(id)));
  api.use(readBody(settings.maxBody));
  api.route('/', sessions.routes);
  api.route('/', approvalRoutes(service.approvals, approverSecret));
  for (const routes of [policyStatusRoutes, recordRoutes, replayRoutes])
    api.route('/', routes(service, approverSecret));
  for (const routes of [catalogRoutes, runRoutes, trialRoutes, reportRoutes]) api.route('/', routes(options));
  api.route('/', agentRoutes({ ...options, log: service.log }));
  api.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  api.openAPIRegistry.registerComponent('securitySchemes', 'approver', {
    type: 'apiKey',
    in: 'header',
    name: 'Mantlet-Approver',
  });
  return withOpenApi(api, [{}, { token: [] }]);
}
