// Measures the built command beside a bare loop of the same requests. Each is a whole process.
import { memoryOf, openWorkload } from './engine-workload.ts';
import { CLI, near } from './live-fixtures.ts';
import { heading, medians, reportRatio } from './measure.ts';

const { url, node, runCases, lastRequest, close } = await openWorkload([1000, 10_000]);
const memories = (...nodeFlags: string[]): [number, number] => [
  memoryOf(runCases, 10_000, nodeFlags),
  memoryOf(runCases, 1000, nodeFlags),
];

try {
  heading('The engine, against a mock model');
  runCases(1000);
  const body = await lastRequest();
  const loop = (): unknown => node([near('engine-processes.mjs'), 'loop', url, '1000', body]);
  reportRatio('1,000 cases / a bare fetch loop', await medians(7, () => runCases(1000), loop, 1), 'ms', 2);
  reportRatio('10,000 / 1,000 cases, peak memory', memories(), 'MB', 1.5);
  reportRatio('10,000 / 1,000 cases, live heap', memories('--expose-gc'), 'MB', 1.2);
  const startUp = await medians(
    21,
    () => node([CLI, '--version']),
    () => node(['-e', '0']),
  );
  reportRatio('--version / node -e 0', startUp, 'ms', 2);
} finally {
  close();
}
