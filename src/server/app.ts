import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { OpenAPIHono } from '@hono/zod-openapi';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import manifest from '../../package.json' with { type: 'json' };
import type { ServeSettings } from '../config/index.ts';
import { createGateway } from '../integrations/gateway/index.ts';
import { errorForLog, type Monitor } from '../monitoring/index.ts';
import type { SessionService } from '../sessions/index.ts';
import { pingStore, type Store } from '../store/index.ts';
import { tooManyValues } from '../util/files/index.ts';
import { HttpError, readRequestBody } from '../util/http/index.ts';
import { isLoopbackHost, MantletError, oneLineMessage } from '../util/index.ts';
import { needsToken, sameSiteOnly } from './access.ts';
import { type AgentRouteOptions, agentRoutes } from './audit/agents.ts';
import { catalogRoutes } from './bench/catalog.ts';
import { runRoutes } from './bench/runs.ts';
import { trialRoutes } from './bench/trials.ts';
import { consoleRoutes, wantsPage } from './console.ts';
import { reportRoutes } from './gate/reports.ts';
import { approvalRoutes } from './guard/approvals.ts';
import { policyStatusRoutes } from './guard/policy-status.ts';
import { recordRoutes } from './guard/records.ts';
import { replayRoutes } from './guard/replays.ts';
import { sessionRoutes } from './guard/sessions.ts';
import { metricsRoute, monitorRequests } from './monitoring.ts';
import { type BenchRouteOptions, createRouter } from './router.ts';

type App = Hono<{ Bindings: HttpBindings }>;

interface ServerOptions extends BenchRouteOptions, Pick<AgentRouteOptions, 'registry'> {
  service: SessionService;
  settings: ServeSettings;
  /** If it is set, every route but the health checks and the console's own files needs it. */
  token: string | undefined;
  /** The gateway uses each request's own model as the judge. */
  isAgentJudge?: boolean;
  /** A worker has none, and sends its events to the server's. */
  monitor?: Monitor;
}

const { version } = manifest;
const HEALTH = { status: 'ok', name: 'mantlet', version };

const withOpenApi = (api: OpenAPIHono, security?: Record<string, string[]>[]): OpenAPIHono =>
  api.doc31('/openapi.json', {
    openapi: '3.1.0',
    info: { title: 'Mantlet', version },
    servers: [{ url: '/api/v1' }],
    security,
  });

function createApi(options: ServerOptions): OpenAPIHono {
  const { service, settings, token, approverSecret } = options;
  const api = createRouter();
  api.use(needsToken(token, { asBearer: true, approverSecret }));
  const sessions = sessionRoutes(service, settings);
  api.use(sessions.recordFailures);
  api.use(async ({ env, req }, next) => {
    const { incoming, outgoing } = env as HttpBindings;
    const rawBody = await readRequestBody(incoming, settings.maxBody);
    // A file to replay is checked against the limits for files instead.
    const excess = !req.path.startsWith('/api/v1/replays') && tooManyValues(rawBody.toString());
    if (excess) throw new HttpError(413, 'request_too_large', `The request has ${excess}.`, 'Send less.');
    // Hono's adapter takes a body that has already been read from here.
    Object.assign(incoming, { rawBody });
    outgoing.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
    await next();
  });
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

function toRefusal(error: Error, log: SessionService['log']): HttpError {
  if (error instanceof HTTPException) {
    const status = error.status === 415 ? 415 : 400;
    return new HttpError(status, 'invalid_request', `${error.message}.`, 'Send application/json.');
  }
  const refusal = HttpError.from(error);
  if (refusal.status === 503) log(oneLineMessage(error), 'error');
  if (refusal.status === 500) log(`A request failed: ${errorForLog(error)}`, 'error');
  return refusal;
}

function baseApp(
  settings: ServeSettings,
  store: Store,
  log: SessionService['log'],
  hint: string,
  monitor?: Monitor,
): App {
  const app: App = new Hono();
  if (monitor) app.use(monitorRequests(monitor));
  app.use(sameSiteOnly(settings));
  app.get('/readyz', async (c) => {
    await pingStore(store);
    return c.json({ status: 'ok' });
  });
  app.notFound(({ req }) => {
    throw new HttpError(404, 'not_found', `Nothing answers ${req.method} at this path.`, hint);
  });
  return app.onError((error, c) => {
    const refusal = toRefusal(error, log);
    if (wantsPage(c)) return c.text(oneLineMessage(refusal), refusal.status);
    return c.json(refusal.toJSON(), refusal.status);
  });
}

function checkToken({ settings: { host }, token, approverSecret }: ServerOptions): void {
  if (token === undefined && !isLoopbackHost(host))
    throw new MantletError(`Listening on ${host} needs a token.`, {
      hint: 'Set MANTLET_TOKEN, for example to the output of: openssl rand -hex 32',
    });
  if (token === approverSecret)
    throw new MantletError("MANTLET_TOKEN is the same as the approver's secret.", {
      hint: 'Agents are given the token, so the two must differ.',
    });
}

export function createApp(options: ServerOptions): App {
  checkToken(options);
  const { service, settings, store, token, registry, isAgentJudge, home, monitor } = options;
  const { upstream, unguarded } = settings;
  const hint = 'The gateway is under /v1, and /api/v1/openapi.json lists the API.';
  const app = baseApp(settings, store, service.log, hint, monitor);
  app.use((_c, next) => service.policy.refresh().then(next));
  app.get('/healthz', (c) => {
    const { mode, policyDigest } = service.guard;
    const policy = { digest: policyDigest, isEditRejected: service.policy.error !== undefined };
    return c.json({ ...HEALTH, mode, policy, gateway: upstream !== undefined, unguarded });
  });
  if (monitor) app.get('/metrics', needsToken(token, { asBearer: true }), metricsRoute(monitor, service));
  app.route('/api/v1', createApi(options));

  const gateway =
    upstream !== undefined && createGateway(service, { ...settings, upstream }, { isAgentJudge, home });
  app.all('/v1/*', needsToken(token, { asBearer: false }), async ({ env }) => {
    const howToStart = 'Start mantlet serve with --upstream URL.';
    if (!gateway) throw new HttpError(404, 'no_upstream', 'The gateway is off.', howToStart);
    await gateway(env.incoming, env.outgoing);
    return RESPONSE_ALREADY_SENT;
  });
  const info = { version, isPublic: false, hasChain: !!registry, hasToken: !!token };
  return app.route('/', consoleRoutes(info));
}

/** Serves only the agents' pages. No other route exists, so none can be exposed by mistake. */
export function createPublicApp(
  options: Omit<AgentRouteOptions, 'approverSecret'>,
  settings: ServeSettings,
): App {
  const hint = 'This server is public, and shows only agents and their audits.';
  const app = baseApp(settings, options.store, options.log, hint);
  app.get('/healthz', (c) => c.json({ ...HEALTH, public: true }));
  app.route('/api/v1', withOpenApi(agentRoutes({ ...options, approverSecret: undefined })));
  const info = { version, isPublic: true, hasChain: !!options.registry, hasToken: false };
  return app.route('/', consoleRoutes(info));
}
