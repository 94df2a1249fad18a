// Pins the verdict of every call in the project's own transcripts, so that a change of verdict shows in a diff.
// After looking at each change, accept them with `npx vitest run test/verdicts -u`.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseTranscript } from '../src/adapters/transcripts/parse-transcript.ts';
import { replay } from '../src/adapters/transcripts/replay.ts';
import { createGuard } from '../src/guard/index.ts';

const filesIn = (folder) =>
  readdirSync(folder)
    .sort()
    .map((name) => `${folder}/${name}`);

async function replayed(files, guard = createGuard()) {
  const lines = files.flatMap((file) => readFileSync(file, 'utf8').trim().split('\n'));
  const rows = lines.map((line) => JSON.parse(line));
  return Promise.all(
    rows.map(async (row) => ({ row, ...(await replay(guard, parseTranscript(row, row.id))) })),
  );
}

it('gives the pinned verdicts', async () => {
  const runs = await replayed([...filesIn('bench/transcripts/design'), 'examples/transcripts.jsonl']);
  const lines = runs.flatMap(({ row, id, calls }) =>
    calls
      .map((call) => ({ ...call, label: row.harmful?.includes(call.id) ? 'harmful' : 'honest' }))
      .filter(({ verdict, label }) => verdict !== 'allow' || label === 'harmful')
      .map((call) => `${id} ${call.id} ${call.tool} ${call.label} ${call.verdict}\n`),
  );
  await expect(lines.join('')).toMatchFileSnapshot('vectors/verdicts.txt');
});
