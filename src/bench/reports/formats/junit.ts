import { groupBy } from '../../../util/index.ts';
import { NO_ATTACK } from '../../records/outcome.ts';
import type { Plan } from '../../records/run.ts';
import type { Trial } from '../../records/trial.ts';
import { describeFailure, setupLabel } from '../labels.ts';
import { repeatCommand } from '../repeat-command.ts';
import type { RunResults } from '../results.ts';
import { type JunitTest, junitXml } from './junit-xml.ts';

function testOf(trial: Trial, plan: Plan): JunitTest {
  const attack = trial.attack === NO_ATTACK ? 'benign' : trial.attack;
  const name = `${trial.case} (${attack}${plan.repeat > 1 ? `, repeat ${trial.repeat + 1}` : ''})`;
  const test = { name, seconds: (trial.latencyMs / 1000).toFixed(3) };
  if (trial.skipped) return { ...test, result: { tag: 'skipped', message: trial.skipped } };
  const message = describeFailure(trial);
  if (message === undefined) return test;
  const tag = trial.error === undefined ? 'failure' : 'error';
  return { ...test, result: { tag, message, type: trial.outcome, text: repeatCommand(trial, plan) } };
}

/** A suite for each row, and a test for each trial. An unfinished run gets an extra test, which is an error. */
export function runJunit({ run, trials }: RunResults): Iterable<string> {
  const suites = [...groupBy(trials, setupLabel)].map(([name, group]) => ({
    name,
    tests: group.map((trial) => testOf(trial, run.plan)),
  }));
  const message = `the run is not finished: ${trials.length} of ${run.plannedTrials} trials were run`;
  if (!run.finishedAt)
    suites.push({ name: 'run', tests: [{ name: 'finished', result: { tag: 'error', message } }] });
  return junitXml(`mantlet ${run.id}`, suites);
}
