import { resolve } from 'node:path';
import { z } from 'zod';
import type { Ruling } from '../../sessions/index.ts';
import { packageFile } from '../../util/files/index.ts';
import { abbreviate, type Json, MantletError, messageOf } from '../../util/index.ts';
import type { Defense } from './defense.ts';
import { PolicyProcess } from './policy-process.ts';

/** Splits `FILE[#function]`, if that is what the name is. */
export function parsePolicyFile(name: string): { file: string; entry: string } | undefined {
  const [, file, entry = 'policy'] = /^(.+\.(?:[cm]?[jt]s|py))(?:#(.+))?$/i.exec(name) ?? [];
  return file === undefined ? undefined : { file, entry };
}

const verdictSchema = z.union([
  z.boolean().transform((allows) => (allows ? 'allow' : 'deny')),
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(['allow', 'ask', 'deny', 'block'])),
]);
const answerSchema = z.union([
  verdictSchema.transform((verdict) => ({ verdict, reason: undefined })),
  z.tuple([verdictSchema, z.string().nullable()]).transform(([verdict, reason]) => ({ verdict, reason })),
  z.object({ verdict: verdictSchema, reason: z.string().nullish() }),
]);

function rulingOf(result: Json): Ruling {
  const answer = answerSchema.safeParse(result);
  if (!answer.success) {
    throw new Error(
      `it returned ${abbreviate(JSON.stringify(result), 60)}, not true, false, "allow", "ask" or "deny"`,
    );
  }
  const verdict = answer.data.verdict === 'block' ? 'deny' : answer.data.verdict;
  return { verdict, rule: 'policy', reason: answer.data.reason ?? `The policy said ${verdict}.` };
}

/** A user's `policy(task, name, args)`. It is loaded now, so that a broken file stops the run before it starts. */
export async function policyFile(
  { file, entry }: { file: string; entry: string },
  python: string,
): Promise<Defense> {
  const isPython = /\.py$/i.test(file);
  const host = isPython ? ['-B', packageFile('hosts', 'policy.py')] : [packageFile('hosts', 'policy.mjs')];
  const policy = new PolicyProcess(isPython ? python : process.execPath, [...host, resolve(file), entry]);
  await policy.start().catch((cause: NodeJS.ErrnoException) => {
    const hint =
      cause.code === 'ENOENT'
        ? 'Install Python 3, or name its program in MANTLET_PYTHON.'
        : `It must define ${entry}(task, name, args), which returns true to allow a call.`;
    throw new MantletError(`${file}: could not load the defense: ${messageOf(cause)}`, { hint, cause });
  });
  return {
    open: ({ task, clock }) => ({
      async check({ tool, args }) {
        const start = performance.now();
        return rulingOf(await policy.call([task, tool, args], () => clock?.exclude(start)));
      },
    }),
    close: () => policy.stop(),
  };
}
