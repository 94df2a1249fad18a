import { createPublicKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import { expect, it } from 'vitest';
import { folderInMemory } from '../../../signing/index.ts';
import { verifyEvidence } from './verify-evidence.ts';

// Each archive holds a bundle of the same project in one format, and is never changed. The project has a broken
// case, two flaky ones, a git fork and a local tarball, on all of which the formats differ.
it.each([1, 2])('verifies a bundle of format %i', (format) => {
  const archive = unzipSync(readFileSync(`test/formats/bundles/bundle-${format}.zip`));
  const files = new Map(
    Object.entries(archive)
      .filter(([path]) => /^evidence\/.*[^/]$/.test(path))
      .map(([path, bytes]) => [path.replace('evidence/', ''), Buffer.from(bytes)]),
  );
  expect(JSON.parse(files.get('release-evidence.json')).schema_version).toBe(
    `mantlet.release-evidence.v${format}`,
  );
  expect(JSON.parse(files.get('release-gate.json')).summary.regression_count).toBe(format === 1 ? 2 : 1);

  const publicKey = createPublicKey(Buffer.from(archive['key.pub']));
  const verification = verifyEvidence(folderInMemory(files), { publicKey, requireCleanSource: true });
  expect(verification.checks.flatMap(({ problems }) => problems)).toEqual([]);
  expect(verification).toMatchObject({ valid: true, signature: 'valid', verdict: 'fail' });
});
