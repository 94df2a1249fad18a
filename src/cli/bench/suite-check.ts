import { type CaseProof, checkCases, DEFAULT_SUITE, loadSuites } from '../../bench/index.ts';
import { readEnvironment } from '../../util/files/index.ts';
import { plural } from '../../util/index.ts';
import { EXIT } from '../exit-codes.ts';
import { downloadOptionsOf } from '../settings.ts';
import { colors, print, printJson, safe, wrap } from '../terminal.ts';

export async function run(suites: string[], flags: { json?: boolean }): Promise<number> {
  const options = downloadOptionsOf(await readEnvironment());
  const proofs = await checkCases(await loadSuites(suites.length > 0 ? suites : [DEFAULT_SUITE], options));
  const having = (status: CaseProof['status']): CaseProof[] =>
    proofs.filter((proof) => proof.status === status);
  const [failed, unproven] = [having('failed'), having('unproven')];

  if (flags.json) {
    for (const proof of proofs) await printJson(proof);
  } else {
    for (const { id, origin, problems } of failed) {
      await print(
        `${colors.red(safe(id))} ${colors.dim(safe(origin))}`,
        ...problems.map((problem) => wrap(problem, 2)),
      );
    }
    const counts = `${having('proven').length} proven by the scripted agent, ${unproven.length} unproven, ${failed.length} failed`;
    await print(`${plural(proofs.length, 'case')}: ${counts}.`);
    if (unproven[0]) {
      await print(
        wrap(
          `A case such as ${unproven[0].id} lacks reference steps, attack steps or a task check, so only part of it could be checked. Without steps it needs a real model.`,
          0,
        ),
      );
    }
  }
  return failed.length > 0 ? EXIT.finding : EXIT.done;
}
