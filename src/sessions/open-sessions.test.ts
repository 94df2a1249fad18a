import { expect, it, onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { createPureGuard } from '../guard/index.ts';
import { openStore } from '../store/index.ts';
import { LiveSession } from './live-session.ts';
import { OpenSessions } from './open-sessions.ts';
import { fixedPolicy } from './policy-source.ts';
import { newSessionHeader } from './session-header.ts';
import { openSessionService } from './session-service.ts';

it('waits for the disk at the step that taints a session, and at no other', async () => {
  const store = await openStore(scratchFolder());
  onTestFinished(() => store.close());
  const service = await openSessionService(
    { policy: fixedPolicy(createPureGuard()), store, key: 'a key', log: () => {} },
    undefined,
  );
  const flush = vi.spyOn(service.state, 'flushToDisk');
  const sessions = new OpenSessions(
    service,
    { maxSessions: 1, sessionMinutes: 1 },
    { channel: 'api', make: (header) => new LiveSession(service, header) },
  );
  const header = newSessionHeader({ channel: 'api' });
  await sessions.open(header);
  const runStep = sessions.byId(header.id);
  const flushes = [];
  for (const source of ['user', 'tool', 'tool']) {
    await runStep((session) => session.filterContext({ source, content: 'A page.' }));
    flushes.push(flush.mock.settledResults.map(({ type }) => type));
  }
  expect(flushes).toEqual([[], ['fulfilled'], ['fulfilled']]);
});

it("stores a session's early events once, if a process dies between the journal and the step", async () => {
  const store = await openStore(scratchFolder());
  onTestFinished(() => store.close());
  const service = await openSessionService(
    { policy: fixedPolicy(createPureGuard()), store, key: 'a key', log: () => {} },
    undefined,
  );
  const header = newSessionHeader({ channel: 'api' });
  const first = new LiveSession(service, header);
  await first.filterContext({ source: 'user', content: 'Read ticket 7.' });
  const storedStep = JSON.stringify(await first.takeChange());
  await first.checkAction({ id: 'lost', tool: 'get_ticket', args: {} });
  await first.writeEvents();

  const next = new LiveSession(service, header);
  next.applyChange(JSON.parse(storedStep));
  await next.checkAction({ id: 'retried', tool: 'get_ticket', args: {} });
  await service.journal.flush();
  const stored = await service.journal.store.events({ sessionId: header.id });
  expect(stored.map(({ event }) => event.event)).toEqual(['context', 'tool_call', 'tool_call']);
});
