import { escapeMarkup, groupBy } from '../../../util/index.ts';
import { NO_ATTACK } from '../../records/outcome.ts';
import type { Plan } from '../../records/run.ts';
import type { Trial } from '../../records/trial.ts';
import { failureOf } from '../failures.ts';
import { setupLabel } from '../labels.ts';
import { repeatCommand } from '../repeat-command.ts';
import type { Results } from '../results.ts';
import { attributes } from './junit-xml.ts';

function countsOf(trials: Trial[]): { tests: number; failures: number; errors: number } {
  const errors = trials.filter(({ error }) => error !== undefined).length;
  return { tests: trials.length, failures: trials.filter(failureOf).length - errors, errors };
}

function testCaseOf(trial: Trial, plan: Plan): string {
  const attack = trial.attack === NO_ATTACK ? 'benign' : trial.attack;
  const name = `${trial.case} (${attack}${plan.repeat > 1 ? `, repeat ${trial.repeat + 1}` : ''})`;
  const start = `    <testcase${attributes({ classname: setupLabel(trial), name, time: (trial.latencyMs / 1000).toFixed(3) })}`;
  const message = failureOf(trial);
  if (trial.skipped) return `${start}><skipped${attributes({ message: trial.skipped })}/></testcase>\n`;
  if (message === undefined) return `${start}/>\n`;
  const tag = trial.error === undefined ? 'failure' : 'error';
  const body = escapeMarkup(repeatCommand(trial, plan));
  return `${start}>\n      <${tag}${attributes({ message, type: trial.outcome })}>${body}</${tag}>\n    </testcase>\n`;
}

/** A suite for each row, and a test for each trial. A run that is not finished has an error of its own. */
export function* junit({ run, trials }: Results): Iterable<string> {
  const counts = countsOf(trials);
  const extra = Number(!run.finishedAt);
  const totals = {
    name: `mantlet ${run.id}`,
    ...counts,
    tests: counts.tests + extra,
    errors: counts.errors + extra,
  };
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${attributes(totals)}>\n`;
  for (const [name, group] of groupBy(trials, setupLabel)) {
    yield `  <testsuite${attributes({ name, ...countsOf(group) })}>\n`;
    yield '    <properties><property name="format" value="1"/></properties>\n';
    for (const trial of group) yield testCaseOf(trial, run.plan);
    yield '  </testsuite>\n';
  }
  if (extra) {
    const error = `<error message="the run is not finished: ${trials.length} of ${run.plannedTrials} trials were played"/>`;
    yield `  <testsuite name="run" tests="1" failures="0" errors="1"><testcase name="finished">${error}</testcase></testsuite>\n`;
  }
  yield '</testsuites>\n';
}
