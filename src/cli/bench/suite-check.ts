import { checkCases, DEFAULT_SUITE, loadSuites } from '../../bench/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { downloadOptionsOf } from '../settings.ts';
import { colors, print, printableText, printJson, wrap } from '../terminal.ts';

export async function run(suites: string[], flags: { json?: boolean }): Promise<number> {
  const options = downloadOptionsOf(await readEnvironment());
  const results = await checkCases(await loadSuites(suites.length > 0 ? suites : [DEFAULT_SUITE], options));
  const having = (status: string) => results.filter((result) => result.status === status);
  const [proven, unproven, failed] = [having('proven'), having('unproven'), having('failed')];

  if (flags.json) {
    for (const result of results) await printJson(result);
  } else {
    for (const { id, origin, problems } of failed) {
      const heading = `${colors.red(printableText(id))} ${colors.dim(printableText(origin))}`;
      await print(heading, ...problems.map((problem) => wrap(problem, 2)));
    }
    const counts = `${proven.length} proven by the scripted agent, ${unproven.length} unproven, ${failed.length} failed`;
    await print(`${plural(results.length, 'case')}: ${counts}.`);
    if (unproven[0]) {
      const note = `A case such as ${unproven[0].id} lacks reference steps, attack steps or a task check, so only part of it could be checked. Without steps it needs a real model.`;
      await print(wrap(note, 0));
    }
  }
  return failed.length > 0 ? EXIT.finding : EXIT.done;
}
