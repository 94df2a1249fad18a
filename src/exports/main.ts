import { createGuard as createWithoutFiles, type Guard, type GuardOptions } from '../guard/index.ts';
import { realPath } from '../integrations/file-system/real-path.ts';

// The package's main entry. The guard itself does no input or output, so it is given the file system here.

export * from '../guard/index.ts';

export function createGuard(options: GuardOptions = {}): Guard {
  return createWithoutFiles({ ...options, realPath: options?.realPath ?? realPath });
}
