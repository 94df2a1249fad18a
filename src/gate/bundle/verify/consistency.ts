import { z } from 'zod';
import { isSameJson } from '../../../signing/index.ts';
import { findKey } from '../../../util/secrets/index.ts';
import { compareRuns } from '../../comparison/compare.ts';
import { gateHeading } from '../../formats/markdown.ts';
import { applyThresholds } from '../../gate.ts';
import { qualityReport } from '../../quality.ts';
import { GIT_SHA_PROPERTY, mergeLocks } from '../sbom/sbom.ts';
import {
  ARTIFACTS,
  isFormat1,
  LOCKS_FOLDER,
  modelsIn,
  type ReleaseReader,
  readEvidence,
  readGate,
  runIdsIn,
} from '../schemas.ts';

// Checks that the files agree with each other, and that the reports follow from the evidence.

const casesSchema = z.object({ cases: z.array(z.object({ id: z.string() })) });

export function* checkEvidence(bundle: ReleaseReader): Iterable<string> {
  const { manifest } = bundle;
  const evidence = readEvidence(bundle);
  const { profile, model_identifiers, model_use } = manifest.components;
  const differs = (what: string): string => `the manifest and ${ARTIFACTS.evidence} differ in ${what}`;
  if (!isSameJson(manifest.release, evidence.release)) yield differs('the release');
  if (manifest.release.git_sha === null && !manifest.release.source_dirty)
    yield 'a release with no commit is said to be clean';
  if (profile !== evidence.profile) yield differs('the profile');
  if (!isSameJson({ model_identifiers, model_use }, modelsIn(evidence))) yield differs('the models');
  if (!isSameJson(manifest.runs, runIdsIn(evidence))) yield differs('the ids of runs or trials');
  const allTrials = evidence.runs.flatMap(({ trials, rechecks = [] }) => [...trials, ...rechecks]);
  const ids = [...evidence.runs, ...allTrials].map(({ id }) => id);
  if (new Set(ids).size < ids.length) yield 'an id is used twice';

  const cases = new Set(bundle.json(ARTIFACTS.cases, casesSchema).cases.map(({ id }) => id));
  for (const { id, finished, planned_trials, trials } of evidence.runs) {
    if (!finished || trials.length !== planned_trials)
      yield `run ${id} has ${trials.length} of its ${planned_trials} trials, or is not finished`;
    if (trials.some((trial) => trial.run_id !== id || !trial.id.startsWith(`${id}/`)))
      yield `run ${id} holds a trial of another run`;
    if (trials.some((trial) => !cases.has(trial.case)))
      yield `run ${id} has a case that ${ARTIFACTS.cases} lacks`;
  }
}

const sbomSchema = z.object({
  bomFormat: z.literal('CycloneDX'),
  specVersion: z.literal('1.6'),
  metadata: z.object({
    tools: z.object({ components: z.array(z.object({ version: z.string() })) }),
    component: z.object({ version: z.string() }),
    properties: z.array(z.object({ name: z.string(), value: z.string() })),
  }),
  components: z.array(z.object({ purl: z.string() })),
});

export function* checkSbom(bundle: ReleaseReader): Iterable<string> {
  const { release, components: versions } = bundle.manifest;
  const { metadata, components } = bundle.json(ARTIFACTS.sbom, sbomSchema);
  const gitSha = metadata.properties.find(({ name }) => name === GIT_SHA_PROPERTY)?.value ?? null;
  if (metadata.component.version !== release.version || gitSha !== release.git_sha)
    yield 'the SBOM is for another version or commit';
  if (metadata.tools.components[0]?.version !== versions.mantlet)
    yield 'the SBOM was made by another version of Mantlet';
  const locks = bundle.files(bundle.artifactPaths.filter((path) => path.startsWith(LOCKS_FOLDER)));
  const { packages } = mergeLocks(locks, !isFormat1(bundle));
  const purlsOf = (list: { purl: string }[]): string[] => list.map(({ purl }) => purl).sort();
  if (!isSameJson(purlsOf(components), purlsOf(packages)))
    yield 'the SBOM does not list the packages of the lock files';
}

const configSchema = z.looseObject({
  profile: z.string(),
  credentials: z.object({ values_included: z.literal(false) }),
});
const LOCAL_PATH = /^(?:~?[/\\]|[A-Za-z]:[/\\]|file:)/;

export function* checkConfiguration(bundle: ReleaseReader): Iterable<string> {
  const config = bundle.json(ARTIFACTS.config, configSchema);
  if (config.profile !== bundle.manifest.components.profile)
    yield `${ARTIFACTS.config} is for another profile`;
  const keyPath = findKey(config, (_key, value) =>
    [value].flat().some((item) => typeof item === 'string' && LOCAL_PATH.test(item)),
  );
  if (keyPath) yield `${ARTIFACTS.config} holds a local path, at ${keyPath.join('.')}`;
}

/** These are not compared, since a later Mantlet may word them differently and must still accept the bundle. */
const WORDING_KEY = /^(?:message|reasons|sides|agent|generated_at)$/;
const FORMAT_2_KEY = /^(?:flaky_count|unconfirmed_count|p_increase|cheaper_pairs)$/;

export function* checkReports(bundle: ReleaseReader): Iterable<string> {
  const evidence = readEvidence(bundle);
  const stated = readGate(bundle);
  const isLeftOut = (key: string): boolean =>
    WORDING_KEY.test(key) || (isFormat1(bundle) && FORMAT_2_KEY.test(key));
  const withoutWording = (report: unknown): unknown =>
    JSON.parse(JSON.stringify(report, (key, value) => (isLeftOut(key) ? undefined : value)));
  const paired = compareRuns(evidence.runs, stated.compared);
  const options = { testsSignificance: !isFormat1(bundle) };
  const { gate, comparison } = applyThresholds(evidence.runs, paired, stated.policy, options);
  if (gate.verdict !== stated.verdict)
    yield `the evidence gives the verdict ${gate.verdict}, not ${stated.verdict}`;
  const reports = {
    [ARTIFACTS.gate]: gate,
    [ARTIFACTS.comparison]: comparison,
    [ARTIFACTS.quality]: qualityReport(evidence.runs),
  };
  for (const [path, report] of Object.entries(reports)) {
    const given = bundle.json(path, z.looseObject({ source_snapshot_hash: z.string() }));
    if (given.source_snapshot_hash !== paired.source_snapshot_hash)
      yield `${path} was made from other evidence`;
    else if (!isSameJson(withoutWording(given), withoutWording(report)))
      yield `${path} does not follow from the evidence`;
  }
  if (bundle.text(ARTIFACTS.summary).match(/^# .*\n/m)?.[0] !== gateHeading(gate.verdict))
    yield `${ARTIFACTS.summary} gives another verdict`;
}
