import { type OpenAPIHono, z } from '@hono/zod-openapi';
import { auditSummarySchema, auditsIn, readSavedBundle, reportOf } from '../../audit/index.ts';
import type { RegistryReader } from '../../audit/registry/index.ts';
import type { Store } from '../../store/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { MantletError, messageOf, UnavailableError, withTimeout } from '../../util/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { idParameter, pageOf, pageQuery, returns, smallPageQuery } from '../schemas.ts';
import { RETURNS_ZIP, zipResponse } from '../zip-response.ts';

export interface AgentRouteOptions {
  store: Store;
  home: string;
  registry: RegistryReader | undefined;
  /** Without a secret the server is public, and anyone may read these routes. */
  approverSecret: string | undefined;
  /** The ids of the local audits that a public server shows. */
  published?: string[];
  log(message: string): void;
}

/** The list of stored audits does not wait longer than this for the chain's node. */
const LIST_WAIT_MS = 1000;
const MAX_ID = 2 ** 48;
const registryId = z.coerce.number().int().min(1).max(MAX_ID);
const ether = z.string().describe('In ETH');
const hash = z.string().nullable();
const agent = z
  .object({
    tokenId: z.int(),
    name: z.string(),
    developer: z.string(),
    bond: ether,
    blacklisted: z.boolean(),
    creditScore: z.int(),
    passed: z.int(),
    failed: z.int(),
    slashed: z.int(),
  })
  .meta({ id: 'Agent' });
const result = { status: z.string(), score: z.int(), reasons: z.array(z.string()) };
const record = z
  .object({
    auditId: z.int(),
    ...result,
    time: z.string(),
    manifestUrl: z.string(),
    manifestHash: hash,
    imageDigest: hash,
    reportHash: hash,
    evidenceHash: hash,
    slashed: ether,
    dispute: z.string(),
    deadline: z.string().nullable(),
  })
  .meta({ id: 'AuditRecord' });
const report = z.object(result).describe('As `mantlet audit --json` prints it');
const agentList = pageOf(agent.extend({ audits: z.int(), latest: record })).extend({
  registry: z.object({ address: z.string(), chainId: z.int() }),
});
const matches = z.object({ report: z.boolean(), bundle: z.boolean().nullable() });
const recordedAudit = z.object({
  agent,
  record,
  runId: z.string().optional(),
  report: report.optional(),
  matches: matches.optional().describe('Whether each has the hash that is on chain'),
});
const localAudit = auditSummarySchema.extend({ runId: z.string(), startedAt: z.string() });
export type LocalAudit = z.output<typeof localAudit>;

function orNotFound<Value>(value: Value | undefined, what: 'agent' | 'audit' | 'bundle'): Value {
  if (value === undefined) throw new HttpError(404, `${what}_not_found`, `There is no such ${what}.`);
  return value;
}

export function agentRoutes(options: AgentRouteOptions): OpenAPIHono {
  const { store, home, registry, approverSecret, published = [], log } = options;
  const isPublic = approverSecret === undefined;

  async function readRegistry<Value>(read: (reader: RegistryReader) => Promise<Value>): Promise<Value> {
    const hint = 'Start mantlet serve with --rpc-url and --registry.';
    if (!registry) throw new HttpError(404, 'no_registry', 'No registry is configured.', hint);
    return read(registry).catch((error) => {
      if (!(error instanceof MantletError)) throw error;
      if (!isPublic) throw new HttpError(502, 'chain_unavailable', error.shortMessage, error.hint);
      log(messageOf(error));
      const cause = error instanceof UnavailableError ? ", because the chain's node does not answer" : '';
      throw new HttpError(502, 'chain_unavailable', `The registry cannot be read at the moment${cause}.`);
    });
  }

  /** The public sees only published audits and this registry's results. The store may also hold others. */
  async function findAudit(id: string) {
    const audit = orNotFound(await auditsIn(store).get(id), 'audit');
    if (!isPublic || published.includes(id)) return audit;
    const { request } = audit.summary;
    const recorded =
      request &&
      registry &&
      (await readRegistry((reader) => reader.audit(request.token_id, request.audit_id)));
    return orNotFound(recorded?.runId === id ? audit : undefined, 'audit');
  }

  /** Leaves out the audits that the registry's pages show. While it cannot be read, they show none. */
  async function listedAudits() {
    const audits = await auditsIn(store).list();
    if (isPublic) return audits.filter(({ id }) => published.includes(id));
    if (!registry || !audits.some(({ summary }) => summary.request)) return audits;
    const recorded = await withTimeout(LIST_WAIT_MS, () => registry.recordedRuns()).catch(() => undefined);
    return audits.filter(({ id }) => !recorded?.has(id));
  }

  const get = <Path extends string>(path: Path, operationId: string, summary: string) => {
    const access = approverSecret === undefined ? {} : forApprover(approverSecret);
    return { method: 'get' as const, path, operationId, summary, tags: ['Agents'], ...access };
  };
  const listAgents = {
    ...get('/agents', 'listAgents', "The registry's agents, newest first"),
    request: { query: smallPageQuery },
    responses: returns('A page of agents', agentList),
  };
  const getAgent = {
    ...get('/agents/{tokenId}', 'getAgent', 'An agent and its audits, newest first'),
    request: { params: z.object({ tokenId: registryId }), query: smallPageQuery },
    responses: returns('The agent, and a page of its audits', pageOf(record).extend({ agent })),
  };
  const getRecordedAudit = {
    ...get('/agents/{tokenId}/audits/{auditId}', 'getRecordedAudit', 'An audit on chain'),
    request: { params: z.object({ tokenId: registryId, auditId: registryId }) },
    responses: returns('The audit, with its report if that is stored here', recordedAudit),
  };
  const listAudits = {
    ...get('/audits', 'listAudits', 'Stored audits, newest first'),
    request: { query: pageQuery },
    responses: returns(
      'A page of audits. With a registry, only those that it does not show',
      pageOf(localAudit),
    ),
  };
  const getAudit = {
    ...get('/audits/{id}', 'getAudit', 'The report of a stored audit'),
    request: { params: idParameter },
    responses: returns('The report', report),
  };
  const getEvidence = {
    ...get('/audits/{id}/evidence', 'getAuditEvidence', "An audit's signed bundle"),
    request: { params: idParameter },
    responses: RETURNS_ZIP,
  };

  return createRouter()
    .openapi(listAgents, async (c) => {
      const page = c.req.valid('query');
      return c.json({ ...(await readRegistry((reader) => reader.agents(page))), ...page }, 200);
    })
    .openapi(getAgent, async (c) => {
      const page = c.req.valid('query');
      const history = await readRegistry((reader) => reader.agent(c.req.valid('param').tokenId, page));
      return c.json({ ...orNotFound(history, 'agent'), ...page }, 200);
    })
    .openapi(getRecordedAudit, async (c) => {
      const { tokenId, auditId } = c.req.valid('param');
      return c.json(orNotFound(await readRegistry((reader) => reader.audit(tokenId, auditId)), 'audit'), 200);
    })
    .openapi(listAudits, async (c) => {
      const { limit, offset } = c.req.valid('query');
      const audits = await listedAudits();
      const items = audits.map(({ id, startedAt, summary }) => ({ runId: id, startedAt, ...summary }));
      return c.json({ items: items.slice(offset, offset + limit), total: items.length, limit, offset }, 200);
    })
    .openapi(getAudit, async (c) => c.json(reportOf((await findAudit(c.req.valid('param').id)).trace), 200))
    .openapi(getEvidence, async (c) => {
      const { id } = await findAudit(c.req.valid('param').id);
      return zipResponse(`audit-${id}`, orNotFound(readSavedBundle(home, id), 'bundle'));
    });
}
