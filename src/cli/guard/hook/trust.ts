import { resolve } from 'node:path';
import { findConfig, loadConfig } from '../../../config/index.ts';
import { projectPolicyFolder, setPolicyTrust } from '../../../integrations/hooks/index.ts';
import { isFolder } from '../../../util/files/index.ts';
import { MantletError } from '../../../util/index.ts';
import { EXIT } from '../../exit-codes.ts';
import { print, printableText } from '../../terminal.ts';
import { hookHomeFrom } from './settings.ts';

export async function run(
  [path = '.']: string[],
  flags: { home?: string; revoke?: boolean },
): Promise<number> {
  const folder = isFolder(path) ? projectPolicyFolder(resolve(path)) : undefined;
  const file = isFolder(path) ? folder && findConfig(folder) : resolve(path);
  if (!file)
    throw new MantletError(`${resolve(path)} has no mantlet.yaml.`, {
      hint: "Run this in the project's folder, or name its policy file.",
    });
  // A file that cannot be read is refused here, and not at the agent's next call.
  if (!flags.revoke) await loadConfig(file);
  await setPolicyTrust(hookHomeFrom(flags), file, !flags.revoke);
  const effect = flags.revoke ? 'may only tighten your policy' : 'applies in full, until it changes';
  await print(`${printableText(file)} ${effect}.`);
  return EXIT.done;
}
