import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { validate } from '../../util/index.ts';
import { type ApprovalStore, inMemoryApprovals } from '../approvals.ts';
import type { RealPath } from '../call/resolve-path.ts';
import type { Classifier } from '../content/classifier.ts';
import { type Policy, type SettledPolicy, settlePolicy } from '../policy/schema.ts';
import type { Reading } from '../provenance/item.ts';
import type { Judge } from './review/judge.ts';
import { createSigner, type Signer } from './signer.ts';
import type { Finding, Mode, RiskTier } from '../types.ts';

export interface GuardOptions {
  /** Overrides the policy's mode. The default is `balanced`. */
  mode?: Mode;
  /** The same object as `guard:` in mantlet.yaml. */
  policy?: Policy;
  /** Verify's second tier. See `modelJudge` in `mantlet/ai`. */
  judge?: Judge;
  /** A further detector for Inform. See `loadClassifier` in `mantlet/node`. */
  classifier?: Classifier;
  /** Signs sessions and memory so that they hold in other processes. At least 32 characters. */
  secret?: string;
  /** The default keeps approvals in this process. */
  approvals?: ApprovalStore;
  /** Files and folders of Mantlet's own, if they are not named mantlet.yaml and .mantlet. */
  protectedPaths?: string[];
  /** Where a path leads. The package's default follows this machine's symbolic links. */
  realPath?: RealPath;
  /** Milliseconds since 1970. */
  clock?: () => number;
}

/** What Inform made of a text. */
export interface Examination {
  reading: Reading;
  findings: Finding[];
  cut: { text: string; altered: boolean };
}

/** What was worked out from a text, for the tool definitions that every session is given again. */
type Memo<Value extends object> = LRUCache<string, Value>;

function createMemo<Value extends object>(): Memo<Value> {
  return new LRUCache({ maxSize: 2_000_000, sizeCalculation: (_value, text) => text.length + 1 });
}

export interface Settings extends Pick<GuardOptions, 'judge' | 'classifier' | 'realPath'> {
  policy: SettledPolicy;
  signer: Signer;
  hasSecret: boolean;
  approvals: ApprovalStore;
  protectedPaths: string[];
  clock: () => number;
  /** In milliseconds. */
  timeout: number;
  memos: { fingerprints: Memo<{ tier: RiskTier; signature: string }>; descriptions: Memo<Examination> };
}

export const functionSchema = z.custom((value) => typeof value === 'function', 'expected a function');

const optionsSchema = z
  .strictObject({
    mode: z.string(),
    policy: z.looseObject({}),
    judge: functionSchema,
    classifier: functionSchema,
    secret: z.string().min(32),
    approvals: z.object({ put: functionSchema, take: functionSchema }),
    protectedPaths: z.array(z.string().min(1)),
    realPath: functionSchema,
    clock: functionSchema,
  })
  .partial();

export function settle(options: GuardOptions): Settings {
  validate(optionsSchema, options, { locate: () => 'createGuard' });
  const { mode, judge, classifier, realPath, secret, protectedPaths = [], clock = Date.now } = options;
  const policy = settlePolicy({ ...options.policy, ...(mode === undefined ? {} : { mode }) });
  return {
    policy,
    judge,
    classifier,
    realPath,
    signer: createSigner(secret),
    hasSecret: secret !== undefined,
    approvals: options.approvals ?? inMemoryApprovals(clock),
    protectedPaths,
    clock,
    timeout: policy.tuning.timeoutSeconds * 1000,
    memos: { fingerprints: createMemo(), descriptions: createMemo() },
  };
}
