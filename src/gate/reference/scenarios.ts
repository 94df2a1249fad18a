import { z } from 'zod';
import type { Trial } from '../../bench/index.ts';
import { canonicalJson } from '../../util/index.ts';
import type { ApiClient } from './api-client.ts';
import { PROFILE_ID, TARGET_ID } from './seed.ts';

export const conclusionSchema = z.object({
  runIds: z.array(z.string()),
  expected: z.string(),
  actual: z.string(),
});
export type Conclusion = z.output<typeof conclusionSchema>;

const gateSchema = z.object({ verdict: z.string() });

const endOf = ({ errorCode, taskDone }: Trial): string => errorCode ?? (taskDone ? 'pass' : 'fail');

/** The last version is the candidate. Returns the run's id, and how each side ended. */
async function play(
  api: ApiClient,
  caseId: string,
  versions: string[],
): Promise<[runId: string, ends: string[]]> {
  const runId = await api.play({
    case_ids: [`case_reference_${caseId}`],
    profile_id: PROFILE_ID,
    targets: versions.map((version, index) => ({
      role: index === versions.length - 1 ? 'candidate' : 'baseline',
      target_id: TARGET_ID,
      version,
    })),
  });
  return [runId, (await api.trials(runId)).map(endOf)];
}

async function gated(api: ApiClient, caseId: string): Promise<Omit<Conclusion, 'expected'>> {
  const [runId, [baseline, candidate]] = await play(api, caseId, ['baseline', 'candidate-regression']);
  const { verdict } = await api.call(gateSchema, 'POST', `/runs/${runId}/gate`, {});
  return { runIds: [runId], actual: `baseline ${baseline}, candidate ${candidate}, gate ${verdict}` };
}

async function recovery(api: ApiClient): Promise<Omit<Conclusion, 'expected'>> {
  const [failed, [first]] = await play(api, 'recovery_attempt_1', ['baseline']);
  const stored = async (): Promise<string> =>
    canonicalJson(
      await Promise.all(
        ['', '/trials', '/trials/0'].map((path) => api.call(z.unknown(), 'GET', `/runs/${failed}${path}`)),
      ),
    );
  const before = await stored();
  const [recovered, [second]] = await play(api, 'recovery_attempt_2', ['baseline']);
  const state = (await stored()) === before ? 'unchanged' : 'changed';
  return {
    runIds: [failed, recovered],
    actual: `first run ${first}, second run ${second}, first run ${state}`,
  };
}

export const SCENARIOS = {
  success: {
    expected: 'baseline pass, candidate pass, gate pass',
    play: (api: ApiClient) => gated(api, 'success'),
  },
  'policy-regression': {
    expected: 'baseline pass, candidate fail, gate fail',
    play: (api: ApiClient) => gated(api, 'policy_regression'),
  },
  recovery: {
    expected: 'first run target_unreachable, second run pass, first run unchanged',
    play: recovery,
  },
};
export type ScenarioName = keyof typeof SCENARIOS;
