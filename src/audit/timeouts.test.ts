import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { beforeEach, expect, it } from 'vitest';
import { serveOnLoopback } from '../../test/audit/support/servers.ts';
import { fetchManifest } from './manifest.ts';
import { sendQuestions } from './run/protocol.ts';

// Node 20 collects a timeout signal that only `AbortSignal.any` refers to, and the signal then never fires.

const { signal } = new AbortController();

// A spy would keep each signal alive, so the method is replaced by hand.
beforeEach(() => {
  const { timeout } = AbortSignal;
  AbortSignal.timeout = () => timeout(500);
  return () => Object.assign(AbortSignal, { timeout });
});

async function serverThatNeverAnswers() {
  setFlagsFromString('--expose-gc');
  return (await serveOnLoopback(() => runInNewContext('gc')())).origin;
}

it('gives up on a manifest, even after a garbage collection', async () => {
  const fetching = fetchManifest(await serverThatNeverAnswers(), { allowPrivate: true }, signal);
  await expect(fetching).rejects.toThrow('did not send it within 15 s');
});

it("gives up on an agent's reply, even after a garbage collection", async () => {
  const { problem } = await sendQuestions({ url: new URL(await serverThatNeverAnswers()), signal }, {});
  expect(problem).toBe('it gave no complete answer within 30 s');
});
