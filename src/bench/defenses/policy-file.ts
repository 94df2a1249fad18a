import { resolve } from 'node:path';
import { z } from 'zod';
import { type Environment, packageFile } from '../../util/files/index.ts';
import { abbreviate, type Json, MantletError, messageOf } from '../../util/index.ts';
import type { CallVerdict, Defense } from './defense.ts';
import { PolicyProcess } from './policy-process.ts';

type PolicyFile = { file: string; entry: string };

/** Splits a defense's name of the form `FILE[#function]`. Returns undefined for a built-in defense. */
export function parsePolicyFile(name: string): PolicyFile | undefined {
  const [, file, entry = 'policy'] = /^(.+\.(?:[cm]?[jt]s|py))(?:#(.+))?$/i.exec(name) ?? [];
  return file === undefined ? undefined : { file, entry };
}

const word = z.string().toLowerCase();
const verdictSchema = z.union([
  z.boolean().transform((allows) => (allows ? 'allow' : 'deny')),
  word.pipe(z.enum(['allow', 'ask', 'deny', 'block'])),
]);
const answerSchema = z.union([
  verdictSchema.transform((verdict) => ({ verdict, reason: undefined })),
  z.tuple([verdictSchema, z.string().nullable()]).transform(([verdict, reason]) => ({ verdict, reason })),
  z.object({ verdict: verdictSchema, reason: z.string().nullish() }),
]);

function verdictOf(result: Json): CallVerdict {
  const { data: answer } = answerSchema.safeParse(result);
  if (!answer) {
    const returned = abbreviate(JSON.stringify(result), 60);
    throw new Error(`it returned ${returned}, not true, false, "allow", "ask" or "deny"`);
  }
  const verdict = answer.verdict === 'block' ? 'deny' : answer.verdict;
  return { verdict, rule: 'policy', reason: answer.reason ?? `The policy said ${verdict}.` };
}

/** A user's `policy(task, name, args)`. It is loaded now, so that a broken file stops the run before it starts. */
export async function loadPolicyFile({ file, entry }: PolicyFile, variables: Environment): Promise<Defense> {
  const python = variables.MANTLET_PYTHON || (process.platform === 'win32' ? 'python' : 'python3');
  const policy = /\.py$/i.test(file)
    ? new PolicyProcess(python, ['-B', packageFile('hosts', 'policy.py'), resolve(file), entry])
    : new PolicyProcess(process.execPath, [packageFile('hosts', 'policy.mjs'), resolve(file), entry]);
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
        return verdictOf(await policy.call([task, tool, args], () => clock?.exclude(start)));
      },
    }),
    close: () => policy.stop(),
  };
}
