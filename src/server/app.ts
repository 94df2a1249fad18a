import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { OpenAPIHono } from '@hono/zod-openapi';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import manifest from '../../package.json' with { type: 'json' };
import { createGateway } from '../adapters/gateway/gateway.ts';
import type { Desk } from '../adapters/live/desk.ts';
import { readBody } from '../adapters/live/read-body.ts';
import { Refusal } from '../adapters/live/refusal.ts';
import type { ServeSettings } from '../core/live-settings.ts';
import { needsToken, sameSiteOnly } from './access.ts';
import { createRouter, type GateOptions } from './router.ts';
import { approvalRoutes } from './routes/approvals.ts';
import { catalogRoutes } from './routes/catalog.ts';
import { recordRoutes } from './routes/records.ts';
import { reportRoutes } from './routes/reports.ts';
import { runRoutes } from './routes/runs.ts';
import { sessionRoutes } from './routes/sessions.ts';

export interface ServerOptions extends GateOptions {
  desk: Desk;
  settings: ServeSettings;
  /** If there is one, every route but the health check needs it. */
  token: string | undefined;
}

function createApi(options: ServerOptions): OpenAPIHono {
  const { desk, settings, token, approverSecret } = options;
  const api = createRouter();
  api.use(needsToken(token, { asBearer: true }));
  api.use(async ({ env }, next) => {
    const { incoming } = env as HttpBindings;
    // Hono's adapter takes a body that has already been read from here.
    Object.assign(incoming, { rawBody: await readBody(incoming, settings.maxBody) });
    await next();
  });
  api.route('/', sessionRoutes(desk, settings));
  api.route('/', approvalRoutes(desk.store.approvals, approverSecret));
  api.route('/', recordRoutes(desk, approverSecret));
  for (const routes of [catalogRoutes, runRoutes, reportRoutes]) api.route('/', routes(options));
  api.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  api.openAPIRegistry.registerComponent('securitySchemes', 'approver', {
    type: 'apiKey',
    in: 'header',
    name: 'Mantlet-Approver',
  });
  return api.doc31('/openapi.json', {
    openapi: '3.1.0',
    info: { title: 'Mantlet', version: manifest.version },
    servers: [{ url: '/api/v1' }],
    security: [{}, { token: [] }],
  });
}

function refusalOf(error: Error, { log }: Desk): Refusal {
  if (error instanceof HTTPException)
    return new Refusal(
      error.status === 415 ? 415 : 400,
      'invalid_request',
      `${error.message}.`,
      'Send application/json.',
    );
  const refusal = Refusal.from(error);
  if (refusal.status === 500) log(`A request failed: ${error.stack}`);
  return refusal;
}

export function createApp(options: ServerOptions): Hono<{ Bindings: HttpBindings }> {
  const { desk, settings, token } = options;
  const { upstream, unguarded } = settings;
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(sameSiteOnly(settings));
  app.get('/healthz', (c) =>
    c.json({
      status: 'ok',
      name: 'mantlet',
      version: manifest.version,
      mode: desk.guard.mode,
      gateway: upstream !== undefined,
      unguarded,
    }),
  );
  app.route('/api/v1', createApi(options));

  const gateway = upstream === undefined ? undefined : createGateway(desk, { ...settings, upstream });
  app.all('/v1/*', needsToken(token, { asBearer: false }), async ({ env }) => {
    if (!gateway)
      throw new Refusal(
        404,
        'no_upstream',
        'The gateway is off.',
        'Start mantlet serve with --upstream URL.',
      );
    await gateway(env.incoming, env.outgoing);
    return RESPONSE_ALREADY_SENT;
  });

  app.notFound(({ req }) => {
    throw new Refusal(
      404,
      'not_found',
      `Nothing answers ${req.method} at this path.`,
      'The gateway is under /v1, and /api/v1/openapi.json lists the API.',
    );
  });
  return app.onError((error, c) => {
    const refusal = refusalOf(error, desk);
    return c.json(refusal.toJSON(), refusal.status);
  });
}
