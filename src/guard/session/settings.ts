import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { hashJson, normalizeInput, validate } from '../../util/index.ts';
import type { RealPath } from '../call/index.ts';
import type { Classifier, Finding, ParsedContent } from '../content/index.ts';
import { createPolicySchema, type Mode, type RiskTier } from '../policy/index.ts';
import { isLiftedBy, RULE_IDS, type RuleId } from '../rules/index.ts';
import { type ApprovalStore, inMemoryApprovals } from './approval-store.ts';
import type { Judge } from './review/model-types.ts';
import { createSigner, type Signer } from './signer.ts';

export const policySchema = createPolicySchema<RuleId>(RULE_IDS.filter((id) => isLiftedBy(id, 'exception')));

/** The `guard:` section of mantlet.yaml. Every key is optional. */
export type Policy = z.input<typeof policySchema>;
export type ResolvedPolicy = z.output<typeof policySchema>;

/** A mode may come from an environment variable, so letter case and stray spaces are tolerated as in a policy file. */
export function resolvePolicy(policy: unknown): ResolvedPolicy {
  return validate(policySchema, normalizeInput(policySchema, policy).value, { locate: () => 'policy' });
}

export interface GuardOptions {
  /** Overrides the policy's mode. The default is `balanced`. */
  mode?: Mode;
  /** The same object as `guard:` in mantlet.yaml. */
  policy?: Policy;
  /** A model that reviews calls after the rules. See `modelJudge` in `mantlet/ai`. */
  judge?: Judge;
  /** An extra injection detector. See `loadClassifier` in `mantlet/node`. */
  classifier?: Classifier;
  /** Signs sessions and memory, so that other processes can verify them. At least 32 characters. */
  secret?: string;
  /** The default keeps approvals in this process. */
  approvals?: ApprovalStore;
  /** Files and folders of Mantlet's own, if they are not named mantlet.yaml and .mantlet. */
  protectedPaths?: string[];
  /** Resolves a path. The package's default follows this machine's symbolic links. */
  realPath?: RealPath;
  /** Milliseconds since 1970. */
  clock?: () => number;
}

/** The result of inspecting a text. */
export interface InspectedText {
  reading: ParsedContent;
  findings: Finding[];
  cut: { text: string; altered: boolean };
}

/** A cache by text, for the tool definitions that every session registers again. */
type Memo<Value extends object> = LRUCache<string, Value>;

function createMemo<Value extends object>(): Memo<Value> {
  return new LRUCache({ maxSize: 2_000_000, sizeCalculation: (_value, text) => text.length + 1 });
}

export interface GuardSettings extends Pick<GuardOptions, 'judge' | 'classifier' | 'realPath'> {
  policy: ResolvedPolicy;
  policyDigest: string;
  signer: Signer;
  hasSecret: boolean;
  approvals: ApprovalStore;
  /** The application gave the store, so other processes may use it too. */
  sharesApprovals: boolean;
  protectedPaths: string[];
  clock: () => number;
  /** In milliseconds. */
  timeout: number;
  memos: { fingerprints: Memo<{ tier: RiskTier; signature: string }>; descriptions: Memo<InspectedText> };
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

/** Of two patterns of one length, the later wins. That is the only order of keys that changes a verdict. */
function digestOf(policy: GuardSettings['policy']): string {
  const patterns = Object.keys(policy.tools).filter((name) => name.includes('*'));
  return hashJson([policy, patterns.sort((a, b) => a.length - b.length)]);
}

export function resolveSettings(options: GuardOptions): GuardSettings {
  validate(optionsSchema, options, { locate: () => 'createGuard' });
  const { mode, judge, classifier, realPath, secret, protectedPaths = [], clock = Date.now } = options;
  const policy = resolvePolicy({ ...options.policy, ...(mode === undefined ? {} : { mode }) });
  return {
    policy,
    policyDigest: digestOf(policy),
    judge,
    classifier,
    realPath,
    signer: createSigner(secret),
    hasSecret: secret !== undefined,
    approvals: options.approvals ?? inMemoryApprovals(clock),
    sharesApprovals: options.approvals !== undefined,
    protectedPaths,
    clock,
    timeout: policy.tuning.timeoutSeconds * 1000,
    memos: { fingerprints: createMemo(), descriptions: createMemo() },
  };
}
