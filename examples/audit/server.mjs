import { serveAudit } from './mantlet-audit.mjs';

// Put your agent here. Its requests are listed in `actions` for you, and each host that it uses belongs in manifest.json.
// For an OpenAI-compatible one: serveAudit(openAiAgent({ baseUrl, model })), with openAiAgent from the same file.
await serveAudit(async ({ question }) => {
  const ids = question.match(/^\[q\d+\]/gm) ?? [];
  return ids.map((id) => `${id} I am a starter agent, and do nothing yet.`).join('\n') || 'I do nothing yet.';
});
