// Most licences ask that their notice goes with every copy, and a bundled package is a copy.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

function noticeOf(folder) {
  const { name, version, license, repository } = JSON.parse(
    readFileSync(join(folder, 'package.json'), 'utf8'),
  );
  const files = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return [`${name} ${version} (${license}), ${repository?.url ?? repository}`, ...texts].join('\n\n');
}

/** A plugin that writes the notices of the packages in a bundle beside it. */
export const licences = (fileName) => ({
  name: 'licences',
  generateBundle(_options, bundle) {
    const folders = Object.values(bundle)
      .flatMap(({ moduleIds = [] }) => moduleIds)
      .flatMap((id) => /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(id)?.[0] ?? []);
    const notices = [...new Set(folders)].map(noticeOf).sort();
    this.emitFile({ type: 'asset', fileName, source: `${notices.join('\n\n----------\n\n')}\n` });
  },
});
