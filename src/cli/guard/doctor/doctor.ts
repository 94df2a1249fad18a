import { checkIntegrity } from '../../../store/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { print, printJson } from '../../terminal.ts';
import { type DoctorOptions, diagnose } from './diagnose.ts';
import { checkLines } from './render.ts';

export async function run(_args: string[], flags: DoctorOptions & { json?: boolean }): Promise<number> {
  const checks = await diagnose(flags, checkIntegrity);
  const ok = checks.every(({ status }) => status !== 'broken');
  await (flags.json ? printJson({ version: 1, ok, checks }) : print(...checkLines(checks)));
  return ok ? EXIT.done : EXIT.finding;
}
