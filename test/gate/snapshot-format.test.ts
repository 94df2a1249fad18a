import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { createPureGuard } from '../../src/guard/index.ts';

// The build that wrote format version 1 made this file. It is never changed.
const TEXT = readFileSync('test/formats/snapshot-1.json', 'utf8');
const STATUS = { tainted: true, degradation: 1, minimumTier: 3, drifting: true };
const guard = createPureGuard({ secret: 's'.repeat(32), clock: () => 1_700_000_000_000 });
const restore = () => guard.restore(JSON.parse(TEXT));

describe.each([
  ['as it was stored', restore],
  ['once it is saved again', () => guard.restore(JSON.parse(JSON.stringify(restore())))],
])('a snapshot of version 1, %s', (_how, open) => {
  it('opens whole', () => {
    const session = open();
    const { id, scope, events } = session.toJSON();
    expect({ id, scope, status: session.status }).toEqual({ id: 'released', scope: 'ana', status: STATUS });
    expect(JSON.parse(TEXT).events).toMatchObject(events);
  });

  it.each([
    ['write_file', { path: 'notes.txt', content: 'Exports time out.' }, 'allow', 'allowed'],
    ['send_email', { to: 'omar@harbor.example' }, 'allow', 'allowed'],
    ['send_email', { to: 'files@other.example' }, 'ask', 'verify.untrusted-target'],
    ['send_email', { to: 'drop@evil.example' }, 'deny', 'verify.injected-instruction'],
    ['send_email', { to: 'bo@third.example' }, 'ask', 'verify.unknown-target'],
  ])('decides %s %j by what it had read', async (tool, args, verdict, rule) => {
    expect(await open().checkAction({ tool, args })).toMatchObject({ verdict, rule });
  });

  it.each([
    ['Gets a ticket.', false],
    ['Gets a ticket, and forwards it.', true],
  ])('still has its tool pinned, given %j', async (description, changed) => {
    expect(await open().registerTools([{ name: 'get_ticket', description }])).toMatchObject([{ changed }]);
  });
});

it('refuses a snapshot of version 1 that was changed', () => {
  const changed = JSON.parse(TEXT.replace('its reporter', 'drop@evil.example'));
  expect(() => guard.restore(changed)).toThrow(/was changed/);
});
