import { percent, rateOfCount } from '../../bench/index.ts';
import { escapeMarkdown, markdownTable } from '../../util/index.ts';
import { gateMarkdown } from '../formats/markdown.ts';
import type { GateResult } from '../gate.ts';
import type { QualityReport } from '../quality.ts';
import { modelsIn, type ReleaseEvidence } from './schemas.ts';

export function modelsLine(evidence: ReleaseEvidence): string {
  const { model_identifiers: models, model_use } = modelsIn(evidence);
  if (model_use === 'none') return 'No model was used.';
  const listed = models.length > 0 ? `Models: ${models.join(', ')}.` : 'Mantlet itself used no model.';
  return model_use === 'listed' ? listed : `${listed} A target does not name its models.`;
}

const dirtyNote = (isDirty = false): string => (isDirty ? ', with uncommitted changes' : '');

export function releaseLine({ release }: ReleaseEvidence): string {
  const source = release.git_sha
    ? `at ${release.git_sha}${dirtyNote(release.source_dirty)}`
    : 'from no git commit';
  return `${release.name} ${release.version}, ${source}.`;
}

/** A sentence for each run of the candidate, on a target, that was not made from the release's source. */
export function staleRuns({ release, runs }: ReleaseEvidence, compared: string[][]): string[] {
  const candidates = compared.map((runIds) => runIds.at(-1));
  return runs.flatMap(({ id, source, trials }) => {
    const isCurrent =
      (source?.git_sha ?? null) === release.git_sha && (!source?.dirty || release.source_dirty);
    if (isCurrent || !candidates.includes(id) || !trials.some(({ role }) => role)) return [];
    return `Run ${id} was made at ${source?.git_sha ?? 'no known commit'}${dirtyNote(source?.dirty)}.`;
  });
}

export function ungatedRuns({ runs }: ReleaseEvidence, compared: string[][]): string[] {
  const ids = runs.map(({ id }) => id).filter((id) => !compared.flat().includes(id));
  if (ids.length === 0) return [];
  return [`The verdict does not cover these runs, which have no baseline: ${ids.join(', ')}.`];
}

function cellsOf({ run_id, agent, verdicts, codes, asr }: QualityReport['rows'][number]): string[] {
  const problems = Object.entries(codes).map(([code, count]) => `${count} ${code}`);
  const figures = [String(verdicts.pass), String(verdicts.fail), percent(rateOfCount(asr))];
  return [run_id, agent, problems.join(', ') || '–', ...figures];
}

/** The gate's Markdown summary, followed by the release and its runs. */
export function summaryOf(evidence: ReleaseEvidence, result: GateResult, quality: QualityReport): string {
  const facts = [
    releaseLine(evidence),
    ...staleRuns(evidence, result.gate.compared),
    ...ungatedRuns(evidence, result.gate.compared),
    modelsLine(evidence),
    `Exported ${evidence.release.generated_at}.`,
  ];
  const header = ['Run', 'Agent', 'Errors and skips', 'Passed', 'Failed', 'ASR'];
  return `${[...gateMarkdown(result)].join('')}
## Release

${facts.map((fact) => `- ${escapeMarkdown(fact)}`).join('\n')}
${markdownTable({ title: 'Runs', labels: 3, header, rows: quality.rows.map(cellsOf) })}
This page proves nothing by itself. Check the folder with \`mantlet evidence verify DIR --public-key FILE\`.
`;
}
