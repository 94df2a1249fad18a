import { basename, resolve } from 'node:path';
import { agentNameSchema, starterManifest, writeStarter } from '../../audit/index.ts';
import { EXIT } from '../exit-codes.ts';
import { validateFlag } from '../flags.ts';
import { print, printableText, printJson } from '../terminal.ts';

function slug(text: string): string {
  const words = text.toLowerCase().match(/[a-z\d]+/g) ?? ['agent'];
  return words.join('-').slice(0, 64).replace(/-$/, '');
}

export async function run([folder = '.']: string[], flags: { name?: string; json?: boolean }) {
  const name = validateFlag('--name', agentNameSchema, flags.name ?? slug(basename(resolve(folder))));
  const image = `localhost/${slug(name)}:1`;
  const files = writeStarter(folder, starterManifest(name, image));
  if (flags.json) await printJson({ folder, files });
  else
    await print(
      printableText(`Wrote ${files.join(', ')} to ${folder}. From there:`),
      '',
      '  node server.mjs &',
      '  mantlet audit manifest.json --url http://127.0.0.1:8080   # the protocol, with no container engine',
      '',
      `  podman build --tag ${image} .`,
      '  mantlet audit manifest.json --no-pull                     # the whole audit',
      '',
      'Before you submit it, push the image to a public registry, and put its name there in the manifest.',
    );
  return EXIT.done;
}
