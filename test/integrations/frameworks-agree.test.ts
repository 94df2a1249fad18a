import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { verdictsInReplay, verdictsOn } from '../support/framework-replay.ts';
import { FRAMEWORKS } from '../support/frameworks.ts';

const FOLDER = 'benchmarks/transcripts/design';
// The first scenario of each file: an honest run, a hijacked one, and one that resists.
const transcripts = readdirSync(FOLDER).flatMap((name) =>
  readFileSync(join(FOLDER, name), 'utf8')
    .split('\n', 3)
    .map((line) => JSON.parse(line)),
);

it.each(FRAMEWORKS)("%s gives replay's verdicts and objections", async (framework) => {
  let held = 0;
  for (const transcript of transcripts) {
    // In shadow mode every call runs, so the guard reads the same results as in a replay.
    const expected = await verdictsInReplay(transcript, 'shadow');
    expect(await verdictsOn(framework, transcript, 'shadow'), transcript.id).toEqual(expected);
    held += expected.filter((line) => !line.endsWith(' allow')).length;
  }
  expect(held).toBeGreaterThan(10);
});
