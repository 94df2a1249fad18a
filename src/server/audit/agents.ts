import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import {
  auditSummarySchema,
  auditsIn,
  bundleFolder,
  reportOf,
  type StoredAudit,
  savedFiles,
} from '../../audit/index.ts';
import type { Directory } from '../../audit/registry/index.ts';

import type { Store } from '../../store/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { MantletError, messageOf } from '../../util/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { idParameter, pageOf, pageQuery, returns, smallPageQuery } from '../schemas.ts';
import { RETURNS_ZIP, zipResponse } from '../zip-response.ts';

export interface AgentOptions {
  store: Store;
  home: string;
  directory: Directory | undefined;
  /** With none, anyone may read them. */
  approverSecret: string | undefined;
  /** The ids of the local audits that a public server shows. */
  published?: string[];
  log(message: string): void;
}

const number = z.coerce
  .number()
  .int()
  .min(1)
  .max(2 ** 48);
const ether = z.string().describe('In ETH');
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
const hash = z.string().nullable();
const record = z
  .object({
    auditId: z.int(),
    status: z.string(),
    score: z.int(),
    reasons: z.array(z.string()),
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
const report = z
  .object({ status: z.string(), score: z.int(), reasons: z.array(z.string()) })
  .describe('As `mantlet audit --json` prints it');
const localAudit = auditSummarySchema
  .omit({ request: true })
  .extend({ runId: z.string(), startedAt: z.string() });
export type LocalAudit = z.output<typeof localAudit>;

function routesOf(secret: string | undefined) {
  const common = {
    method: 'get' as const,
    tags: ['Agents'],
    ...(secret !== undefined && forApprover(secret)),
  };
  return {
    agents: createRoute({
      ...common,
      path: '/agents',
      operationId: 'listAgents',
      summary: "The registry's agents, newest first",
      request: { query: smallPageQuery },
      responses: returns(
        'A page of them',
        pageOf(agent.extend({ audits: z.int(), latest: record })).extend({
          registry: z.object({ address: z.string(), chainId: z.int() }),
        }),
      ),
    }),
    agent: createRoute({
      ...common,
      path: '/agents/{tokenId}',
      operationId: 'getAgent',
      summary: 'An agent, and its audits, newest first',
      request: { params: z.object({ tokenId: number }), query: smallPageQuery },
      responses: returns('It, and a page of them', pageOf(record).extend({ agent })),
    }),
    record: createRoute({
      ...common,
      path: '/agents/{tokenId}/audits/{auditId}',
      operationId: 'getRecordedAudit',
      summary: 'An audit on chain, with its report if this state folder has it',
      request: { params: z.object({ tokenId: number, auditId: number }) },
      responses: returns(
        'It',
        z.object({
          agent,
          record,
          runId: z.string().optional(),
          report: report.optional(),
          matches: z
            .object({ report: z.boolean(), bundle: z.boolean().nullable() })
            .optional()
            .describe('Against the hashes on chain'),
        }),
      ),
    }),
    audits: createRoute({
      ...common,
      path: '/audits',
      operationId: 'listAudits',
      summary: 'Stored audits, newest first. With a registry, only those that answered no request on chain',
      request: { query: pageQuery },
      responses: returns('A page of them', pageOf(localAudit)),
    }),
    audit: createRoute({
      ...common,
      path: '/audits/{id}',
      operationId: 'getAudit',
      summary: 'The report of a stored audit, by the id of its run',
      request: { params: idParameter },
      responses: returns('It', report),
    }),
    evidence: createRoute({
      ...common,
      path: '/audits/{id}/evidence',
      operationId: 'getAuditEvidence',
      summary: 'Its signed bundle',
      request: { params: idParameter },
      responses: RETURNS_ZIP,
    }),
  };
}

function found<Value>(value: Value | undefined, what: 'agent' | 'audit' | 'bundle'): Value {
  if (value === undefined) throw new Refusal(404, `${what}_not_found`, `There is no such ${what}.`);
  return value;
}

export function agentRoutes(options: AgentOptions): OpenAPIHono {
  const { store, home, directory, approverSecret, published = [], log } = options;
  const routes = routesOf(approverSecret);
  const isPublic = approverSecret === undefined;

  async function onChain<Value>(read: (from: Directory) => Promise<Value>): Promise<Value> {
    if (!directory)
      throw new Refusal(
        404,
        'no_registry',
        'No registry is configured.',
        'Start mantlet serve with --rpc-url and --registry.',
      );
    return read(directory).catch((error) => {
      if (!(error instanceof MantletError)) throw error;
      if (!isPublic) throw new Refusal(502, 'chain_unavailable', error.shortMessage, error.hint);
      log(messageOf(error));
      throw new Refusal(502, 'chain_unavailable', 'The registry cannot be read at the moment.');
    });
  }

  /** The same state folder may hold audits for another registry, or whose result was never recorded. */
  async function isInRegistry({ id, summary: { request } }: StoredAudit): Promise<boolean> {
    if (!request || !directory) return false;
    return (await onChain((from) => from.audit(request.token_id, request.audit_id)))?.runId === id;
  }

  async function auditAt(id: string) {
    const stored = await auditsIn(store).get(id);
    const isShown = stored && (!isPublic || published.includes(id) || (await isInRegistry(stored)));
    return found(isShown ? stored : undefined, 'audit');
  }

  return createRouter()
    .openapi(routes.agents, async (c) => {
      const page = c.req.valid('query');
      return c.json({ ...(await onChain((from) => from.agents(page))), ...page }, 200);
    })
    .openapi(routes.agent, async (c) => {
      const page = c.req.valid('query');
      return c.json(
        {
          ...found(await onChain((from) => from.agent(c.req.valid('param').tokenId, page)), 'agent'),
          ...page,
        },
        200,
      );
    })
    .openapi(routes.record, async (c) => {
      const { tokenId, auditId } = c.req.valid('param');
      return c.json(found(await onChain((from) => from.audit(tokenId, auditId)), 'audit'), 200);
    })
    .openapi(routes.audits, async (c) => {
      const { limit, offset } = c.req.valid('query');
      const all = (await auditsIn(store).list()).flatMap(
        ({ id, startedAt, summary: { request, ...summary } }) => {
          const isListed = isPublic ? published.includes(id) : !(directory && request);
          return isListed ? [{ runId: id, startedAt, ...summary }] : [];
        },
      );
      return c.json({ items: all.slice(offset, offset + limit), total: all.length, limit, offset }, 200);
    })
    .openapi(routes.audit, async (c) => c.json(reportOf((await auditAt(c.req.valid('param').id)).trace), 200))
    .openapi(routes.evidence, async (c) => {
      const { id } = await auditAt(c.req.valid('param').id);
      return zipResponse(`audit-${id}`, found(savedFiles(bundleFolder(home, id)), 'bundle'));
    });
}
