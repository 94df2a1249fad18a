import { article, inbox, mailJson } from '../corpus.ts';
import { heading, medians, reportRatio } from '../measure.ts';
import { NPM_PEERS } from './install.ts';
import { openMantlet, openVard } from './node-scanners.ts';

const [mantlet, vard] = [await openMantlet(), await openVard()];

heading(`The guard over vard ${NPM_PEERS['@andersmyrmel/vard']}, on long harmless texts`);
for (const [format, make] of Object.entries({ prose: article, JSON: mailJson, YAML: inbox })) {
  const text = make(100_000, 1);
  const times = await medians(
    60,
    () => mantlet(text),
    () => vard(text),
  );
  reportRatio(`100 KB of ${format}`, times, 'ms', 2);
}
