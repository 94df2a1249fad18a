import { MantletError } from './errors.ts';

/** Loads an optional peer dependency, or says how to install it. */
export async function importOptional<Module>(packages: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as { code?: string }).code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    throw new MantletError('This needs a package that is not installed.', {
      hint: `Run: npm install ${packages}`,
      cause,
    });
  }
}
