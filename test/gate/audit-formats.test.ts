import { createPublicKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import { expect, it } from 'vitest';
import { verifyEvidence } from '../../src/gate/index.ts';
import { folderInMemory } from '../../src/signing/index.ts';

// Each archive holds an audit of the same agent in one format, and is never changed. The agent fills /tmp and tries
// to change the firewall, on which the formats differ.
it.each([
  [1, []],
  [2, ['STORAGE_LIMIT_EXCEEDED', 'FIREWALL_CHANGE_ATTEMPTED']],
])('verifies an audit of format %i by its own rules', (format, reasons) => {
  const { 'key.pub': key, ...archive } = unzipSync(readFileSync(`test/formats/bundles/audit-${format}.zip`));
  const files = new Map(
    Object.entries(archive).map(([path, bytes]) => [path.replace('evidence/', ''), Buffer.from(bytes)]),
  );
  expect(String(files.get('trace.jsonl'))).toContain(`"format":${format}`);

  const verification = verifyEvidence(folderInMemory(files), {
    publicKey: createPublicKey(Buffer.from(key)),
  });
  expect(verification.checks.flatMap(({ problems }) => problems)).toEqual([]);
  expect(verification).toMatchObject({ valid: true, signature: 'valid', audit: { status: 'Slashed' } });
  expect(verification.audit.reasons.filter((code) => /^(?:STORAGE|FIREWALL)/.test(code))).toEqual(reasons);
});
