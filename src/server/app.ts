import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import manifest from '../../package.json' with { type: 'json' };
import type { ServeSettings } from '../config/index.ts';
import { createGateway } from '../integrations/gateway/index.ts';
import type { Monitor } from '../monitoring/index.ts';
import { HttpError } from '../util/http/index.ts';
import { isLoopbackHost, MantletError } from '../util/index.ts';
import { needsToken } from './access.ts';
import { type ApiOptions, createApi, withOpenApi } from './api.ts';
import { type AgentRouteOptions, agentRoutes } from './audit/agents.ts';
import { type App, baseApp } from './base-app.ts';
import { consoleRoutes } from './console.ts';
import { metricsRoute } from './monitoring.ts';
import { classifyGatewayRequest } from './workers/classify.ts';
import { handOver } from './workers/hand-over.ts';

interface ServerOptions extends ApiOptions {
  /** The gateway uses each request's own model as the judge. */
  isAgentJudge?: boolean;
  /** A worker has none, and sends its events to the server's. */
  monitor?: Monitor;
}

const { version } = manifest;
const HEALTH = { status: 'ok', name: 'mantlet', version };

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
  const app = baseApp({ settings, store, log: service.log, hint, monitor });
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
  app.use('/v1/*', needsToken(token, { asBearer: false }));
  if (gateway) app.use('/v1/*', handOver(options, classifyGatewayRequest));
  app.all('/v1/*', async ({ env }) => {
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
  const app = baseApp({ settings, store: options.store, log: options.log, hint });
  app.get('/healthz', (c) => c.json({ ...HEALTH, public: true }));
  app.route('/api/v1', withOpenApi(agentRoutes({ ...options, approverSecret: undefined })));
  const info = { version, isPublic: true, hasChain: !!options.registry, hasToken: false };
  return app.route('/', consoleRoutes(info));
}
