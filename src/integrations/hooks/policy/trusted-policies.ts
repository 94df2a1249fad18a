import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { makeStateFolder, readText, readYaml, replaceFile, SIZE_LIMITS } from '../../../util/files/index.ts';
import { sha256 } from '../../../util/index.ts';

// The user trusts a project's policy as it is, so a later change, as by `git pull`, needs their trust again.

/** The digest of each trusted file, by `keyOf`. */
const trustSchema = z.record(z.string(), z.string());

export const trustFileOf = (home: string): string => join(home, 'trusted-policies.json');

async function readTrust(home: string): Promise<Record<string, string>> {
  return existsSync(trustFileOf(home)) ? readYaml(trustFileOf(home), trustSchema) : {};
}

/** The file itself may be a link, by which a repository would borrow the trust in another's policy. */
const keyOf = (file: string): string => join(realpathSync(dirname(file)), basename(file));

const digestOf = async (file: string): Promise<string> => sha256(await readText(file, SIZE_LIMITS.yaml));

export async function isTrustedPolicy(home: string, file: string): Promise<boolean> {
  const trusted = (await readTrust(home))[keyOf(file)];
  if (trusted === undefined || !statSync(file).isFile()) return false;
  return trusted === (await digestOf(file).catch(() => undefined));
}

export async function setPolicyTrust(home: string, file: string, isTrusted: boolean): Promise<void> {
  makeStateFolder(home);
  const trust = {
    ...(await readTrust(home)),
    [keyOf(file)]: isTrusted ? await digestOf(file) : undefined,
  };
  await replaceFile(trustFileOf(home), [`${JSON.stringify(trust, null, 2)}\n`], { mode: 0o600 });
}
