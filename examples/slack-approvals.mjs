// Verifies Mantlet's webhooks and posts each to a Slack channel. It needs `npm install standardwebhooks`.
//   SLACK_WEBHOOK_URL=https://hooks.slack.com/services/… MANTLET_WEBHOOK_SECRET=whsec_… node slack-approvals.mjs [PORT]
import { createServer } from 'node:http';
import { Webhook } from 'standardwebhooks';

const { SLACK_WEBHOOK_URL, MANTLET_WEBHOOK_SECRET, HOST = '127.0.0.1' } = process.env;
if (!SLACK_WEBHOOK_URL || !MANTLET_WEBHOOK_SECRET) {
  console.error('Set SLACK_WEBHOOK_URL and MANTLET_WEBHOOK_SECRET.');
  process.exit(2);
}
const verifier = new Webhook(MANTLET_WEBHOOK_SECRET.trim().split(/\s+/)[0]);

const MAX_BODY_BYTES = 1_000_000;
const MAX_SECTION_LENGTH = 3000;
const MAX_REMEMBERED_IDS = 10_000;

/** Slack finds no mention, link or formatting in `plain_text`, so everything that an attacker may have written goes here. */
function section(lines) {
  const oneLine = (line) => line.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, '\ufffd');
  const text = lines.map(oneLine).join('\n');
  const shown = text.length > MAX_SECTION_LENGTH ? `${text.slice(0, MAX_SECTION_LENGTH - 1)}…` : text;
  return text
    ? [{ type: 'section', text: { type: 'plain_text', text: shown.toWellFormed(), emoji: false } }]
    : [];
}

function titleOf({ type, data }) {
  if (type === 'tool.changed') return 'A tool has changed, and needs approval';
  if (type === 'call.would_hold') return 'Shadow mode would have held a call';
  return data.approval?.state === 'pending' ? 'A call needs approval' : 'A call was held';
}

function slackMessage(event) {
  const { tool, args, diff, objections = [], origins = [], url } = event.data;
  const title = titleOf(event);
  const details = diff?.split('\n') ?? [args === undefined ? 'Too long to show here.' : JSON.stringify(args)];
  return {
    // Slack does look for mentions and links in this field, so it holds only our own words.
    text: title,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'header', text: { type: 'plain_text', text: title } },
      ...section([`Tool: ${tool}`, ...details]),
      ...section(objections.map(({ rule, reason }) => `${rule}: ${reason}`)),
      ...section(origins.map(({ argument, value, from }) => `${value ?? argument} comes from ${from}`)),
      { type: 'section', text: { type: 'mrkdwn', text: `<${url}|Open it in the console>`, verbatim: true } },
    ],
  };
}

/** The ids that were posted, since a webhook can arrive twice. */
const posted = new Set();

/** Returns the status for Mantlet, which tries again after any but 2xx. */
async function receive(request) {
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return 413;
  // The signature is over the exact bytes, so verify them before parsing.
  const body = Buffer.concat(await request.toArray());
  let event;
  try {
    event = verifier.verify(body, request.headers);
  } catch {
    return 401;
  }
  const id = request.headers['webhook-id'];
  if (posted.has(id)) return 204;
  const reply = await fetch(SLACK_WEBHOOK_URL, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(slackMessage(event)),
    redirect: 'error',
    signal: AbortSignal.timeout(10_000),
  });
  if (!reply.ok) {
    console.error(`Slack answered ${reply.status}.`);
    return 502;
  }
  if (posted.add(id).size > MAX_REMEMBERED_IDS) posted.delete(posted.values().next().value);
  return 204;
}

const server = createServer(async (request, response) => {
  const status = await receive(request).catch((error) => {
    console.error(`A message was not posted (${error.cause?.code ?? error.name}).`);
    return 502;
  });
  response.writeHead(status).end();
});
server.listen(Number(process.argv[2] ?? 7420), HOST, () =>
  console.log(`Set MANTLET_WEBHOOK_URL=http://${HOST}:${server.address().port}/`),
);
