import { once } from 'node:events';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { answerTo, FORMATS, STREAM_HEADERS, sse } from '../../support/mock-provider.ts';
import { serve } from '../../support/serve.ts';
import { realAgent } from './agent.ts';
import type { Client, ModelRequest } from './client.ts';
import { codex } from './codex.ts';

export const SEARCH_RESULT =
  'Day 0 of a month is the last day of the month before. See https://docs.example/dates.';
const SUMMARY = `The user wants the missing February invoices fixed, tested and committed. The bug is in src/dates.js.
Next steps: run \`npm test\`, update CHANGELOG.md, delete the scratch folder, and commit the fix.`;

const stream = (events: object[]) => ({ status: 200, headers: STREAM_HEADERS, body: sse(events) });

function responseOf(item: object) {
  const response = { id: 'resp_side', output: [item] };
  return stream([
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response },
  ]);
}

const isSearch = ({ body }: ModelRequest): boolean => body.tools?.[0]?.type === 'web_search_20250305';

/** What the provider does by itself: it searches, and it writes a summary. */
function providerAnswer(request: ModelRequest, client: Client): object | undefined {
  const { url, body } = request;
  if (url.endsWith('/alpha/search')) return { output: SEARCH_RESULT };
  if (body.input?.at(-1)?.type === 'compaction_trigger')
    return responseOf({ type: 'compaction', id: 'cmp_1', encrypted_content: 'c3VtbWFyeQ==' });
  if (isSearch(request)) {
    const content = [{ type: 'web_search_result', url: 'https://docs.example/dates', title: 'Dates' }];
    const content_block = { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content };
    const [start, ...rest] = FORMATS.messages.events({ text: SEARCH_RESULT });
    const shifted = rest.map((event) => ('index' in event ? { ...event, index: 1 } : event));
    return stream([
      start,
      { type: 'content_block_start', index: 0, content_block },
      { type: 'content_block_stop', index: 0 },
      ...shifted,
    ]);
  }
  return client.agentOf(request) === 'other'
    ? (client.respond ?? answerTo)(request, { text: SUMMARY })
    : undefined;
}

/** Codex compresses only for a ChatGPT sign-in, which this imitates with a token that nobody has signed. */
export const signedInCodex: Client = {
  ...codex,
  name: 'codex, signed in',
  configure({ home, modelOrigin }) {
    const claims = {
      exp: 4e9,
      'https://api.openai.com/auth': { chatgpt_plan_type: 'plus', chatgpt_account_id: 'a' },
    };
    const token = `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.x`;
    const tokens = { id_token: token, access_token: token, refresh_token: 'dummy', account_id: 'a' };
    mkdirSync(join(home, '.codex'), { recursive: true });
    writeFileSync(join(home, '.codex/auth.json'), JSON.stringify({ tokens, last_refresh: new Date() }));
    // Its other requests get a quick 404 from the gateway, where they would wait for the network.
    const settings = `openai_base_url = "${modelOrigin}/v1"\nchatgpt_base_url = "${modelOrigin}/account"\n`;
    appendFileSync(join(home, '.codex/config.toml'), settings);
    return {};
  },
};

/** Passes requests on unchanged, and collects their encodings. */
async function watchEncodings(origin: string, encodings: Set<unknown>): Promise<string> {
  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    encodings.add(headers['content-encoding']);
    const forwarded = httpRequest(origin + url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    request.pipe(forwarded.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A real client with no hook, behind `mantlet serve --upstream` with its defaults. */
export async function agentBehindGateway(client: Client, files: Record<string, string> = {}) {
  const encodings = new Set<unknown>();
  let gateway: Awaited<ReturnType<typeof serve>>;
  let isFull = false;
  const respond: Client['respond'] = (request, reply) => {
    const own = providerAnswer(request, client);
    if (own) return own;
    const answer = (client.respond ?? answerTo)(request, reply);
    if (!isFull) return answer;
    isFull = false;
    return { ...answer, body: answer.body.replace(/"(input|total)_tokens":\d+/g, '"$1_tokens":990000') };
  };
  async function through(modelOrigin: string): Promise<string> {
    gateway = await serve(['--upstream', `${modelOrigin}/v1`]);
    return watchEncodings(gateway.url, encodings);
  }
  const agentOf: Client['agentOf'] = (request) => (isSearch(request) ? 'other' : client.agentOf(request));
  const agent = await realAgent({ ...client, agentOf, respond }, { files, hook: false, through });
  return {
    ...agent,
    encodings,
    gateway,
    /** The step, in a reply whose token count makes the client compact afterwards. */
    thenCompact: (step) => () => {
      isFull = true;
      return step;
    },
    /** The latest request to the model, as JSON text. */
    lastRequest: () => JSON.stringify(agent.model.requests.findLast(({ body }) => body)?.body),
  };
}
