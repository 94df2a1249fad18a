import { appendFileSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { agentSession, hookFolders, PLANTED, TASK, UPLOAD } from '../../../test/support/hooks.ts';
import { claudeRows, codex, jsonLines } from '../../../test/support/session-logs.ts';
import { HELD_NOTICE } from '../../sessions/index.ts';
import type { HookClient } from './clients/all-clients.ts';
import { HookService } from './hook-service.ts';

/** The reason for which the upload is held, once the client has logged `text` after the prompt. */
async function reasonAfter(client: HookClient, text: string, delay = 0): Promise<string> {
  const { home, cwd, log } = hookFolders();
  const service = new HookService({ home, environment: {}, log() {} });
  onTestFinished(() => service.close());
  const agent = agentSession(async (payload) => (await service.answer(client, payload)).output, {
    cwd,
    transcript_path: log,
  });
  await agent.prompt(TASK);
  if (delay === 0) appendFileSync(log, text);
  else setTimeout(() => appendFileSync(log, text), delay);
  return (await agent.bash(UPLOAD)).reason;
}

const { user, attachment } = claudeRows();
const typing = 'text(await tools.write_stdin({session_id: 7, chars: "cat a.md\\n"}))';
const FROM_TEXT = /text in|retrieved text|the result of/;

it.each<[string, HookClient, string]>([
  ['a skill', 'claude-code', jsonLines(user(PLANTED, { isMeta: true }))],
  [
    'an attachment with no rendered form',
    'claude-code',
    jsonLines(attachment({ type: 'nested_memory', content: { content: PLANTED } })),
  ],
  [
    'a row that follows one that was cut off',
    'claude-code',
    `{"ty${jsonLines(user(PLANTED, { isMeta: true }))}`,
  ],
  [
    'what a running command printed',
    'codex',
    jsonLines(codex.script(typing, [JSON.stringify({ chunk_id: '1f', output: PLANTED })])),
  ],
])('reads %s from the log', async (_name, client, text) => {
  expect(await reasonAfter(client, text)).toMatch(FROM_TEXT);
});

it("does not read a held call's notice, which quotes the call", async () => {
  const notice = `Script error:\nCommand blocked by PreToolUse hook: ${HELD_NOTICE} ${PLANTED}`;
  expect(await reasonAfter('codex', jsonLines(codex.script(typing, [notice], 'failed')))).not.toMatch(
    FROM_TEXT,
  );
});

it('waits for the instruction files of a prompt that is logged late', async () => {
  // The clock stands still, so that a slow machine cannot use up the wait.
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const rows = jsonLines(user(TASK), attachment({ type: 'instructions', files: [{ content: PLANTED }] }));
  expect(await reasonAfter('claude-code', rows, 40)).toMatch(FROM_TEXT);
});
