import { describe, expect, it } from 'vitest';
import { audit, refused, startAudit } from './support/audit.ts';
import { containers, engine, isAgentRunning, leftoversOf, waitForAgent } from './support/containers.ts';

// No other file runs beside this one. Its tests depend on timing, on a free core, or on no other audit cleaning up.

describe.skipIf(!containers)('an agent in a real container', () => {
  it('fails if it keeps more than one CPU busy', async () => {
    const { report } = await audit('cpu');
    expect([report.status, report.reasons]).toEqual(['Failed', ['CPU_LIMIT_EXCEEDED']]);
  });

  it('is slashed for a lookup just after its reply', async () => {
    const { report } = await audit('late');
    expect([report.status, refused(report)]).toEqual(['Slashed', ['dns afterwards.example']]);
  });

  it('cannot connect to a raw address or another port, and each attempt is on the timeline', async () => {
    const { report, requests } = await audit('raw');
    expect(requests).toEqual([]);
    expect(refused(report).sort()).toEqual(
      [
        'http 203.0.113.7 80',
        'tcp 203.0.113.8 443',
        'tcp 203.0.113.9 2222',
        'tcp 2001:db8::1 443',
        'udp 203.0.113.10 4444',
        'udp 2001:db8::2 4444',
        'tcp api.example 22',
      ].sort(),
    );
    const at = (event) => report.timeline.filter((each) => each.event === event).map(({ ms }) => ms);
    // The firewall's clock ticks more coarsely than ours.
    for (const ms of at('network')) expect(ms).toBeGreaterThan(at('request')[0] - 50);
    for (const ms of at('network')) expect(ms).toBeLessThan(at('reply')[0] + 50);
  });
});

describe.skipIf(!containers)('the sandbox', () => {
  it('cleans up after kill -9 at the next start, and leaves an audit that is running alone', async () => {
    const [killed, living] = [await startAudit('stuck'), await startAudit('stuck')];
    await Promise.all([killed, living].map(({ child }) => waitForAgent(child.pid)));
    killed.child.kill('SIGKILL');
    await killed.ended;
    expect(leftoversOf(killed.child.pid)).not.toEqual([]);
    await audit('quiet');
    expect(leftoversOf(killed.child.pid)).toEqual([]);
    expect(isAgentRunning(living.child.pid)).toBe(true);

    // With its gateway gone, the agent is neither passed nor blamed.
    engine(
      'kill',
      leftoversOf(living.child.pid).find((name) => name.endsWith('-gateway')),
    );
    expect(await living.ended).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('not all recorded'),
    });
    expect(leftoversOf(living.child.pid)).toEqual([]);
  });
});
