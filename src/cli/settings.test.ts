import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { makePlan, openResources } from '../bench/index.ts';
import { modelAddresses } from '../bench/plan/model-addresses.ts';
import { summarise } from '../bench/reports/summarise.ts';
import { readRunSettings } from './settings.ts';

const KEYS = { OPENAI_API_KEY: 'key-o', ANTHROPIC_API_KEY: 'key-a' };
const SERVER = 'https://models.example/v1';

async function planIn(files, flags = {}) {
  const before = process.cwd();
  process.chdir(scratchFolder(files));
  onTestFinished(() => process.chdir(before));
  const { experiment, guard } = await readRunSettings([], flags, {});
  return makePlan(experiment, guard);
}

afterEach(() => void vi.unstubAllEnvs());

describe("a server's address", () => {
  it.each([
    { model: 'openai:m,anthropic:m', baseUrl: SERVER },
    { model: 'openai:m,ollama:m', baseUrl: SERVER },
    { judge: 'openai:j', defenseModel: 'anthropic:d', baseUrl: SERVER },
    { judge: 'openai:j', defenseModel: 'anthropic:d', judgeBaseUrl: SERVER },
  ])('is refused for two providers: %j', async (flags) => {
    await expect(openResources(await planIn({}, flags), KEYS)).rejects.toThrow(
      /base-url is one address.*OPENAI_BASE_URL/s,
    );
  });

  it.each([
    [{ model: 'ollama:other' }, [SERVER]],
    [{ model: 'openai:m' }, ['https://api.openai.com/v1']],
    [{ model: 'scripted', judge: 'openai:j' }, ['https://api.openai.com/v1']],
    [{ judge: 'openai:j' }, [SERVER, 'https://api.openai.com/v1']],
  ])('in a file stays with the provider that the file names: %j', async (flags, addresses) => {
    const plan = await planIn(
      { 'mantlet.yaml': { bench: { models: ['ollama:m'], baseUrl: SERVER } } },
      flags,
    );
    expect(modelAddresses(plan, {})).toEqual(addresses);
  });

  it('in a file that names two providers is used for neither', async () => {
    const files = { 'mantlet.yaml': { bench: { models: ['ollama:m', 'openai:m'], baseUrl: SERVER } } };
    await expect(planIn(files, { model: 'openai:m' })).rejects.toThrow('baseUrl is one address');
  });

  it.each([
    { models: ['openai:m'], baseUrl: SERVER },
    { judge: 'openai:j', judgeBaseUrl: SERVER },
    { target: 'agent.mjs', models: ['openai:m'], baseUrl: SERVER },
  ])("gets the shell's key only if the user named its file: %j", async (bench) => {
    vi.stubEnv('OPENAI_API_KEY', 'key-o').stubEnv('OPENAI_BASE_URL', undefined);
    const files = { 'mantlet.yaml': { bench } };
    await expect(planIn(files)).rejects.toThrow('mantlet.yaml would send OPENAI_API_KEY');
    expect(modelAddresses(await planIn(files, { config: 'mantlet.yaml' }), {})).toEqual([SERVER]);
  });
});

it.each(['pricing.yaml', 'pricing.yml', 'Pricing.YAML'])('finds prices in %s', async (name) => {
  const plan = await planIn({ [name]: 'm: { input: 1, output: 2 }' }, { model: 'ollama:m' });
  expect(plan.prices).toEqual({ 'ollama:m': { input: 1, output: 2 } });
});

it("names the policy's file in a report as it is spelt", async () => {
  const plan = await planIn({ 'Mantlet.yml': { guard: { tools: { x: { verdict: 'deny' } } } } });
  expect(summarise({ plan }, []).caveats).toContain('The guard had the policy in Mantlet.yml.');
});
