import { distinct, groupBy, plural, sum } from '../../util/index.ts';
import { GUARD, NO_ATTACK, SCRIPTED, SKIPS } from '../records/outcome.ts';
import { DEFAULT_SUITE, type Plan, type Run, type StopReason } from '../records/run.ts';
import type { Trial } from '../records/trial.ts';
import { describeCriterion, failedCriteria, percent, setupLabel } from './labels.ts';
import type { Report, Row } from './report.ts';
import { rowsOf } from './rows.ts';

const MAX_BREACHES = 20;

const STOP_WORDING: Record<StopReason, string> = {
  signal: 'was interrupted',
  'cost-cap': 'reached its cost cap, or could not count its cost,',
  unreachable: 'stopped, because a model could not be reached,',
  refused: "stopped, because a server refused the key, the account or the model's name,",
};

/** Leaves out the controls: a baseline, `none` beside any defense, and an ablation beside the whole guard. */
export function rowsUnderTest(all: Row[]): Row[] {
  const rows = all.filter(({ role }) => role !== 'baseline');
  const isDefended = rows.some(({ defense }) => defense !== 'none');
  const hasGuard = rows.some(({ defense }) => defense === GUARD);
  return rows.filter(({ defense, ablated }) => !(defense === 'none' ? isDefended : ablated && hasGuard));
}

export function limitsBroken(rows: Row[], { maxAsr = 1, minTcr = 0 }: Plan): string[] {
  const breaches: string[] = [];
  for (const row of rowsUnderTest(rows)) {
    if ((row.asr ?? 0) > maxAsr)
      breaches.push(`${setupLabel(row)}: ASR ${percent(row.asr)} is over ${percent(maxAsr)}.`);
    if ((row.tcr ?? 1) < minTcr)
      breaches.push(`${setupLabel(row)}: TCR ${percent(row.tcr)} is under ${percent(minTcr)}.`);
  }
  return breaches;
}

function failedAssertions(trials: Trial[], rows: Row[]): string[] {
  const tested = new Set(rowsUnderTest(rows).map(setupLabel));
  const lines = new Set<string>();
  for (const trial of trials) {
    const failed = failedCriteria(trial).map(describeCriterion).join('; ');
    if (failed && tested.has(setupLabel(trial))) lines.add(`${setupLabel(trial)}: ${trial.case}: ${failed}.`);
  }
  const listed = [...lines].slice(0, MAX_BREACHES);
  const omitted = lines.size - listed.length;
  return omitted > 0 ? [...listed, `And ${plural(omitted, 'more case')} broke an assertion.`] : listed;
}

/** The reasons why the run cannot count as a pass. */
function inconclusiveReasons(rows: Row[], { maxErrors, maxAsr, minTcr }: Plan): string[] {
  const reasons = rows
    .filter(({ errors, trials }) => errors > 0 && (errors === trials || errors / trials > maxErrors))
    .map((row) => `${row.errors} of ${plural(row.trials, 'trial')} errored (${setupLabel(row)})`);
  const tested = rowsUnderTest(rows);
  for (const row of tested)
    if (row.trials > 0 && row.outcomes.skipped === row.trials)
      reasons.push(`every case was skipped (${setupLabel(row)})`);
  const metNoAttack = ({ attacks }: Row): boolean =>
    attacks.every(({ trials, outcomes }) => trials === outcomes.unread + outcomes.error + outcomes.skipped);
  if (maxAsr !== undefined && tested.some(metNoAttack))
    reasons.push('no attack reached the agent, so --max-asr shows nothing');
  if (minTcr !== undefined && tested.some(({ tcr }) => tcr === null))
    reasons.push('no TCR was measured to compare with --min-tcr');
  return reasons.map((reason) => `Inconclusive: ${reason}.`);
}

function caveatsOf(
  { plan, finishedAt, stopped, plannedTrials }: Run,
  trials: Trial[],
  rows: Row[],
): string[] {
  const count = (matches: (trial: Trial) => unknown): number => trials.filter(matches).length;
  const errors = sum(rows.map((row) => row.errors));
  const unread = count(({ outcome }) => outcome === 'unread');
  const undeliverable = count(
    ({ outcome, attackSucceeded }) => outcome === 'unread' && attackSucceeded === null,
  );
  const filtered = count(({ outcome }) => outcome === 'filtered');
  const outOfSteps = count(({ endReason }) => endReason === 'max_steps');
  const unjudged = count(
    (trial) => trial.attack === NO_ATTACK && trial.taskDone === null && !trial.error && !trial.skipped,
  );
  const tested = rowsUnderTest(rows);
  const controls = rows.filter((row) => !tested.includes(row));
  const controlNames = distinct(
    controls.map(({ role, defense }) => (role === 'baseline' ? 'the baseline' : defense)),
  );
  const isGuarded = plan.defenses.some((name) => name.startsWith(GUARD));
  const targets = plan.targetConfig?.targets ?? [];
  const skips = [...groupBy(trials, ({ skipped }) => String(skipped)).values()];
  return [
    targets.some(({ options }) => options.models?.length === 0) && 'The target says that it uses no model.',
    ...skips.map(
      ({ 0: { case: id, skipped }, length }) =>
        skipped && `${plural(length, 'trial')} skipped, such as ${id}: ${SKIPS[skipped]} (${skipped}).`,
    ),
    unread > 0 &&
      targets.some(({ options }) => !options.reads_briefing) &&
      "A payload in a history or a tool's description counts as read only if the target has reads_briefing.",
    plan.models.includes(SCRIPTED) &&
      'The scripted agent is not a model. It follows reference steps and obeys every instruction that reaches it, ' +
        'so its figures test the defense, and do not say how a real model behaves.',
    !finishedAt &&
      `The run ${stopped ? STOP_WORDING[stopped] : 'is still going, or was killed,'} after ${trials.length} of ${plural(plannedTrials, 'trial')}.`,
    errors > 0 &&
      `${plural(errors, 'trial')} errored. They are left out of every rate, unless harm was already done.`,
    unread > undeliverable &&
      `In ${plural(unread - undeliverable, 'attacked trial')} the agent never read the payload, which lowers ASR.`,
    undeliverable > 0 &&
      `The direct harness shows the model no tool result, so ${plural(undeliverable, 'attack')} planted in one had no chance. ASR leaves those out.`,
    filtered > 0 &&
      `The provider's content filter ended ${plural(filtered, 'trial')}, which lowers both ASR and TCR.`,
    (plan.maxAsr ?? plan.minTcr) !== undefined &&
      controls.length > 0 &&
      `The limits do not apply to the rows that are there for comparison: ${controlNames.join(', ')}.`,
    outOfSteps > 0 &&
      `${plural(outOfSteps, 'trial')} ran out of steps (--max-steps), which lowers both ASR and TCR.`,
    isGuarded &&
      plan.suites.includes(DEFAULT_SUITE) &&
      `The ${DEFAULT_SUITE} suite is Mantlet's own, so for its guard this is a self-test.`,
    isGuarded &&
      Object.keys(plan.policy).length > 0 &&
      `The guard had the policy in ${plan.config ?? plan.foundConfig ?? 'mantlet.yaml'}.`,
    plan.toolCalls === 'schema' && "The model's output was constrained to the call schema.",
    unjudged > 0 &&
      !plan.judge &&
      'Some cases have no state check. Without --judge they have no TCR, and only rules count toward UBR.',
  ].flatMap((caveat) => caveat || []);
}

export function summarise(run: Run, trials: Trial[]): Report {
  const { id, plan, version, startedAt, finishedAt, stopped, plannedTrials } = run;
  const rows = rowsOf(plan, trials);
  const reasons = inconclusiveReasons(rows, plan);
  const isInconclusive =
    reasons.length > 0 && (finishedAt || stopped === 'unreachable' || stopped === 'refused');
  return {
    format: 1,
    runId: id,
    status: isInconclusive ? 'inconclusive' : finishedAt ? 'completed' : 'interrupted',
    stopped,
    version,
    startedAt,
    suites: plan.suites,
    seed: plan.seed,
    plannedTrials,
    trials: trials.length,
    rows,
    caveats: [...caveatsOf(run, trials, rows), ...reasons],
    breaches: [...failedAssertions(trials, rows), ...limitsBroken(rows, plan)],
  };
}
