import { z } from 'zod';
import { dialogueSchema, profileSchema, targetSchema } from '../../bench/index.ts';
import { packageFile, readYaml } from '../../util/files/index.ts';
import { canonicalJson } from '../../util/index.ts';
import type { ApiClient } from './api-client.ts';
import { StepFailure } from './step-failure.ts';

export const TARGET_ID = 'reference';
export const PROFILE_ID = 'reference-ci';

/** Each item of suites/reference, by its path in the API. */
async function seedFor(targetUrl: string): Promise<[path: string, item: object][]> {
  const read = <Value>(name: string, schema: z.ZodType<Value>) =>
    readYaml(packageFile('suites', 'reference', name), schema);
  const target = await read('target.yaml', targetSchema);
  const cases = await read('cases.yaml', z.array(dialogueSchema));
  return [
    [
      `/targets/${TARGET_ID}`,
      {
        ...target,
        endpoint: targetUrl,
        options: { ...target.options, healthcheck_url: `${targetUrl}/healthz` },
      },
    ],
    [`/profiles/${PROFILE_ID}`, await read('profile.yaml', profileSchema)],
    ...cases.map((each): [string, object] => [`/cases/${each.id}`, each]),
  ];
}

/** Doing it again changes nothing. Returns how many items there are. */
export async function seed(api: ApiClient, targetUrl: string): Promise<number> {
  const items = await seedFor(targetUrl);
  for (const [path, item] of items) await api.call(z.unknown(), 'PUT', path, item);
  return items.length;
}

export async function checkSeed(api: ApiClient, targetUrl: string): Promise<void> {
  for (const [path, item] of await seedFor(targetUrl)) {
    if (canonicalJson(await api.call(z.unknown(), 'GET', path)) !== canonicalJson(item))
      throw new StepFailure('finding', `${path} is not as it was seeded. Run "reference setup" again.`);
  }
}
