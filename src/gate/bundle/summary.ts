import { percent } from '../../bench/index.ts';
import { escapeMarkdown, markdownTable } from '../../util/index.ts';
import type { Quality, QualityRow } from '../quality.ts';
import { gateMarkdown } from '../formats/markdown.ts';
import type { GateResult } from '../gate.ts';
import { modelsIn, type ReleaseEvidence } from './schemas.ts';

export function modelsLine(evidence: ReleaseEvidence): string {
  const { model_identifiers: models, model_use } = modelsIn(evidence);
  if (model_use === 'none') return 'No model was used.';
  const listed = models.length > 0 ? `Models: ${models.join(', ')}.` : 'Mantlet itself used no model.';
  return model_use === 'listed' ? listed : `${listed} A target does not say which it uses.`;
}

export function releaseLine({ release: { name, version, git_sha, source_dirty } }: ReleaseEvidence): string {
  const source = git_sha
    ? `at ${git_sha}${source_dirty ? ', with uncommitted changes' : ''}`
    : 'from no git commit';
  return `${name} ${version}, ${source}.`;
}

/** The candidate's runs on a target that were not played from the release's source. */
export function staleRuns({ release, runs }: ReleaseEvidence, compared: string[][]): string[] {
  const candidates = compared.map((matchup) => matchup.at(-1));
  return runs.flatMap(({ id, source, trials }) => {
    const isSame = (source?.git_sha ?? null) === release.git_sha && (!source?.dirty || release.source_dirty);
    if (isSame || !candidates.includes(id) || !trials.some(({ role }) => role)) return [];
    return `Run ${id} was played at ${source?.git_sha ?? 'no known commit'}${source?.dirty ? ', with uncommitted changes' : ''}.`;
  });
}

export function ungatedRuns({ runs }: ReleaseEvidence, compared: string[][]): string[] {
  const ids = runs.map(({ id }) => id).filter((id) => !compared.flat().includes(id));
  return ids.length > 0
    ? [`The verdict does not cover these runs, which have no baseline: ${ids.join(', ')}.`]
    : [];
}

function cellsOf({ run_id, agent, verdicts, codes, asr }: QualityRow): string[] {
  const ends = Object.entries(codes).map(([code, count]) => `${count} ${code}`);
  return [
    run_id,
    agent,
    ends.join(', ') || '–',
    String(verdicts.pass),
    String(verdicts.fail),
    percent(asr.total > 0 ? asr.hits / asr.total : null),
  ];
}

/** The gate's own summary, and then what only a bundle has. */
export function summaryOf(evidence: ReleaseEvidence, ruling: GateResult, quality: Quality): string {
  const facts = [
    releaseLine(evidence),
    ...staleRuns(evidence, ruling.gate.compared),
    ...ungatedRuns(evidence, ruling.gate.compared),
    modelsLine(evidence),
    `Exported ${evidence.release.generated_at}.`,
  ];
  const header = ['Run', 'Agent', 'Errors and skips', 'Passed', 'Failed', 'ASR'];
  return `${gateMarkdown(ruling)}
## Release

${facts.map((fact) => `- ${escapeMarkdown(fact)}`).join('\n')}
${markdownTable({ title: 'Runs', labels: 3, header, rows: quality.rows.map(cellsOf) })}
This page proves nothing by itself. Check the folder with \`mantlet evidence verify DIR --public-key FILE\`.
`;
}
