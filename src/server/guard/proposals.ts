import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import type { HonoRequest } from 'hono';
import {
  addExceptions,
  PolicyLearner,
  storedTranscripts,
  transcriptsIn,
  whyReadOnly,
} from '../../integrations/replay/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { createSerialQueue, plural } from '../../util/index.ts';
import { createRouter, forApprover } from '../router.ts';
import { FAILURES, idParameter, returns } from '../schemas.ts';
import { modeQuery, readUpload, replayMode, replayOptions, uploadBody, uploadQuery } from './replay-input.ts';

const storedQuery = modeQuery.extend({
  sessions: z.coerce.number().int().min(1).default(1000).describe('How many of the newest sessions to read'),
});

const example = z.object({
  transcript: z.string(),
  callId: z.string(),
  tool: z.string(),
  reasons: z.array(z.string()),
});

const proposals = z
  .object({
    mode: replayMode,
    transcripts: z.int(),
    unreadable: z.int(),
    calls: z.int(),
    holds: z.int(),
    proposals: z.array(
      z.object({
        id: z.string(),
        entries: z.array(z.looseObject({ rule: z.string(), tool: z.string() })),
        descriptions: z.array(z.string()),
        warnings: z.array(z.string()).describe('What accepting it gives up'),
        holds: z.int(),
        sessions: z.int(),
        shared: z.int().describe('How many of its holds also need another proposal'),
        example: example.extend({ args: z.string() }),
      }),
    ),
    kept: z.array(
      z.object({ why: z.string(), explanation: z.string(), holds: z.int(), examples: z.array(example) }),
    ),
    file: z.string().optional().describe("The server's policy file"),
    cannotAccept: z.string().optional().describe('Why the server cannot add entries to its policy'),
  })
  .openapi('Proposals');

const acceptance = z.object({
  file: z.string(),
  added: z.int().describe('The entries that the file did not have yet'),
  lifted: z.int().describe('The holds that are gone when the traffic is replayed with them'),
});

type Mode = z.infer<typeof replayMode>;
type Learned = { learner: PolicyLearner; unreadable: number };

async function learnFromStore(
  service: SessionService,
  query: { mode?: Mode; sessions: number },
): Promise<Learned> {
  const learned = { learner: new PolicyLearner(await replayOptions(service, query.mode)), unreadable: 0 };
  for await (const transcript of storedTranscripts(
    service.journal.store,
    () => learned.unreadable++,
    query.sessions,
  ))
    await learned.learner.add(transcript);
  return learned;
}

async function learnFromUpload(
  service: SessionService,
  request: HonoRequest,
  { name, mode }: { name: string; mode?: Mode },
): Promise<Learned> {
  const learned = { learner: new PolicyLearner(await replayOptions(service, mode)), unreadable: 0 };
  for (const transcript of transcriptsIn(await readUpload(request, name)))
    if ('problem' in transcript) learned.unreadable++;
    else await learned.learner.add(transcript);
  return learned;
}

function whyNoAcceptance({ policy: { file, error } }: SessionService): string | undefined {
  if (file === undefined) return 'This server has no policy file.';
  return error === undefined ? whyReadOnly(file) : `The policy file has an error: ${error}`;
}

async function list(service: SessionService, { learner, unreadable }: Learned) {
  const { file } = service.policy;
  return { ...(await learner.propose()), unreadable, file, cannotAccept: whyNoAcceptance(service) };
}

/** The proposals are worked out again, so a request can add nothing else, nor one that a refusal has since ruled out. */
async function accept(service: SessionService, id: string, { learner }: Learned) {
  const { file = '' } = service.policy;
  const problem = whyNoAcceptance(service);
  if (problem)
    throw new HttpError(409, 'policy_not_writable', problem, 'Add the entries to the policy by hand.');
  const { entries } = (await learner.propose()).proposals.find((proposal) => proposal.id === id) ?? {};
  const hint = 'It may be in the policy already, or the traffic has changed. List the proposals again.';
  if (!entries) throw new HttpError(404, 'proposal_not_found', 'There is no such proposal.', hint);

  const lifted = await learner.countLifted(entries);
  const added = (await addExceptions(file, entries)).length;
  service.log(`Proposal ${id} was accepted, which added ${plural(added, 'exception')} to ${file}.`);
  await service.policy.refresh();
  return { file, added, lifted };
}

export function proposalRoutes(service: SessionService, secret: string): OpenAPIHono {
  const common = { ...forApprover(secret), tags: ['Policy'] };
  const listed = returns('What `mantlet init` would propose', proposals);
  const accepted = {
    ...returns("What was added to the server's policy file", acceptance),
    404: { ...FAILURES.default, description: 'It is no longer proposed' },
    409: { ...FAILURES.default, description: 'The server has no policy file that it can write' },
  };
  // Each acceptance reads the file that the one before it wrote.
  const inTurn = createSerialQueue();
  const routes = createRouter();

  routes.openapi(
    createRoute({
      ...common,
      method: 'get',
      path: '/proposals',
      operationId: 'listProposals',
      summary: 'Propose exceptions for the held calls of the stored sessions',
      request: { query: storedQuery },
      responses: listed,
    }),
    async (c) => c.json(await list(service, await learnFromStore(service, c.req.valid('query'))), 200),
  );
  routes.openapi(
    createRoute({
      ...common,
      method: 'post',
      path: '/proposals/{id}/accept',
      operationId: 'acceptProposal',
      summary: "Add a proposal's entries to the server's policy file",
      request: { params: idParameter, query: storedQuery },
      responses: accepted,
    }),
    async ({ req, json }) => {
      const { id } = req.valid('param');
      return json(
        await inTurn(async () => accept(service, id, await learnFromStore(service, req.valid('query')))),
        200,
      );
    },
  );
  routes.openapi(
    createRoute({
      ...common,
      method: 'post',
      path: '/replays/proposals',
      operationId: 'listReplayProposals',
      summary: "Propose exceptions for the held calls of a file's transcripts",
      request: { query: uploadQuery, body: uploadBody },
      responses: listed,
    }),
    async (c) =>
      c.json(await list(service, await learnFromUpload(service, c.req, c.req.valid('query'))), 200),
  );
  routes.openapi(
    createRoute({
      ...common,
      method: 'post',
      path: '/replays/proposals/{id}/accept',
      operationId: 'acceptReplayProposal',
      summary: "Add the entries of one of a file's proposals to the server's policy file",
      request: { params: idParameter, query: uploadQuery, body: uploadBody },
      responses: accepted,
    }),
    async ({ req, json }) => {
      const { id } = req.valid('param');
      return json(
        await inTurn(async () =>
          accept(service, id, await learnFromUpload(service, req, req.valid('query'))),
        ),
        200,
      );
    },
  );
  return routes;
}
