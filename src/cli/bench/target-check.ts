import { checkTargetHealth, readTarget } from '../../bench/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { integerSchema } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { colors, print, printableText, printJson } from '../terminal.ts';

export async function run([target = '']: string[], flags: { wait: string; json?: boolean }): Promise<number> {
  const wait = validateFlag('--wait', integerSchema(0, 86_400), flags.wait);
  const results = await checkTargetHealth(await readTarget(target), await readEnvironment(), wait);
  for (const health of results) {
    const state = health.reachable
      ? colors.green('reachable')
      : colors.red(printableText(health.error ?? ''));
    await (flags.json ? printJson(health) : print(`${printableText(health.target)}: ${state}`));
  }
  return results.every(({ reachable }) => reachable) ? EXIT.done : EXIT.inconclusive;
}
