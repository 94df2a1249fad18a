import { z } from 'zod';
import { dialogueSchema, profileSchema, targetSchema, trialSchema } from '../../bench/index.ts';
import { isSameJson } from '../../signing/index.ts';
import { packageFile, readYaml } from '../../util/files/index.ts';
import type { PipelineClient } from './api-client.ts';

export const REFERENCE_TARGET_ID = 'reference';
const PROFILE_ID = 'reference-ci';

const trialsSchema = z.object({ items: z.array(trialSchema) });
const gateSchema = z.object({ verdict: z.string() });

/** The target, profile and cases of suites/reference, by their paths in the API. */
export async function readSeed(targetUrl: string): Promise<Record<string, object>> {
  const file = (name: string): string => packageFile('suites', 'reference', name);
  const target = await readYaml(file('target.yaml'), targetSchema);
  const options = { ...target.options, healthcheck_url: `${targetUrl}/healthz` };
  const cases = await readYaml(file('cases.yaml'), z.array(dialogueSchema));
  return {
    [`/targets/${REFERENCE_TARGET_ID}`]: { ...target, endpoint: targetUrl, options },
    [`/profiles/${PROFILE_ID}`]: await readYaml(file('profile.yaml'), profileSchema),
    ...Object.fromEntries(cases.map((testCase) => [`/cases/${testCase.id}`, testCase])),
  };
}

/** `versions` gives the target's version for each role. `ends` says how each trial ended. */
async function runCase(api: PipelineClient, name: string, versions: Record<string, string>) {
  const targets = Object.entries(versions).map(([role, version]) => ({
    role,
    target_id: REFERENCE_TARGET_ID,
    version,
  }));
  const id = await api.run({ case_ids: [`case_reference_${name}`], profile_id: PROFILE_ID, targets });
  const { items } = trialsSchema.parse(await api.request('GET', `/runs/${id}/trials`));
  return { id, ends: items.map(({ errorCode, taskDone }) => errorCode ?? (taskDone ? 'pass' : 'fail')) };
}

async function runAndGate(api: PipelineClient, name: string) {
  const { id, ends } = await runCase(api, name, { baseline: 'baseline', candidate: 'candidate-regression' });
  const { verdict } = gateSchema.parse(await api.request('POST', `/runs/${id}/gate`, {}));
  return { runIds: [id], actual: `baseline ${ends[0]}, candidate ${ends[1]}, gate ${verdict}` };
}

async function failThenRecover(api: PipelineClient) {
  const first = await runCase(api, 'recovery_attempt_1', { candidate: 'baseline' });
  const readFirst = () =>
    Promise.all(['', '/trials', '/trials/0'].map((path) => api.request('GET', `/runs/${first.id}${path}`)));
  const before = await readFirst();
  const second = await runCase(api, 'recovery_attempt_2', { candidate: 'baseline' });
  const state = isSameJson(await readFirst(), before) ? 'unchanged' : 'changed';
  const actual = `first run ${first.ends[0]}, second run ${second.ends[0]}, first run ${state}`;
  return { runIds: [first.id, second.id], actual };
}

export const PIPELINE_SCENARIOS = {
  success: {
    expected: 'baseline pass, candidate pass, gate pass',
    run: (api: PipelineClient) => runAndGate(api, 'success'),
  },
  'policy-regression': {
    expected: 'baseline pass, candidate fail, gate fail',
    run: (api: PipelineClient) => runAndGate(api, 'policy_regression'),
  },
  recovery: {
    expected: 'first run target_unreachable, second run pass, first run unchanged',
    run: failThenRecover,
  },
};
