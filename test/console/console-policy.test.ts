import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CHROMIUM, expectSound } from '../support/browser.ts';
import { textsOf, useConsole } from '../support/console.ts';
import { serve } from '../support/serve.ts';

const shortened = (digest) => /^sha256:(\w{12})/.exec(digest)[1];

describe.skipIf(!CHROMIUM)('the console, on an edited policy', () => {
  const { open } = useConsole();

  it("shows the operator a bad edit's error until it is corrected, and each decision's policy", async () => {
    const server = await serve([], { files: { 'mantlet.yaml': 'guard: {}\n' } });
    const edit = (text) => writeFileSync(join(server.cwd, 'mantlet.yaml'), text);
    const { id } = (await server.api('POST', '/sessions', {})).body;
    const check = async () =>
      (await server.api('POST', `/sessions/${id}/actions`, { tool: 'get_ticket', args: {} })).body
        .policyDigest;
    const first = await check();

    const page = await open(server, `/sessions/${id}`);
    edit('guard:\n  "<img src=x onerror=window.ran=1>": 1\n');
    const notice = page.getByRole('alert');
    expect(await notice.textContent()).toMatch(
      new RegExp(
        `rejected.*mantlet\\.yaml.*<img src=x.*last good policy applies: ${shortened(first)}, in balanced`,
      ),
    );
    await expectSound(page, 'policy-rejected');
    expect((await server.api('GET', '/policy/status')).status).toBe(403);

    edit('guard:\n  tools: { get_ticket: { verdict: deny } }\n');
    await notice.waitFor({ state: 'detached' });
    const second = await check();
    expect(second).not.toBe(first);
    await expect
      .poll(() => textsOf(page.locator('.ruling code[title]')), { timeout: 15_000 })
      .toEqual([first, second].map(shortened));
    await expectSound(page, 'policy-digests');
  });
});
