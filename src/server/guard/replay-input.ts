import { z } from '@hono/zod-openapi';
import type { HonoRequest } from 'hono';
import { type ResolvedPolicy, settingsOf } from '../../guard/index.ts';
import type { SessionService } from '../../sessions/index.ts';
import { decodeFile, type JsonRecord, parseJsonRecords } from '../../util/files/index.ts';
import { MantletError } from '../../util/index.ts';

// What the routes that replay traffic share: the uploaded file, and the policy to replay it under.

const MAX_MEGABYTES = 200;

export const replayMode = z.enum(['balanced', 'strict']);

export const modeQuery = z.object({
  mode: replayMode.optional().describe("The default is the server's, or balanced if that is shadow"),
});

export const uploadQuery = modeQuery.extend({
  name: z.string().max(300).default('transcripts').describe('The name of the file, for error messages'),
});

export const uploadBody = {
  content: { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } },
} as const;

export async function readUpload(request: HonoRequest, name: string): Promise<Iterable<JsonRecord>> {
  const text = decodeFile(name, Buffer.from(await request.arrayBuffer()), MAX_MEGABYTES);
  if (text.trim() === '') throw new MantletError(`${name}: the file is empty.`);
  return parseJsonRecords(name, text);
}

/** The server's policy as it is now, with no model. */
export async function replayOptions(service: SessionService, chosen?: z.infer<typeof replayMode>) {
  await service.policy.refresh();
  const { policy, protectedPaths } = settingsOf(service.guard);
  const mode = chosen ?? (policy.mode === 'strict' ? 'strict' : 'balanced');
  return { policy: { ...policy, mode } satisfies ResolvedPolicy, protectedPaths };
}
