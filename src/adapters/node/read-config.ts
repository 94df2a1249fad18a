import { SIZE_LIMITS } from '../../input/limits.ts';
import { type Document, parseYaml } from '../../input/parse-yaml.ts';
import { despiteDoubt, nameOf, readDecoded, undecodable } from '../../input/read-file.ts';

/** A misread name in a policy matches nothing, so bytes in doubt are borne only in its comments. */
export async function readConfig(path: string): Promise<Document & { text: string }> {
  const decoded = await readDecoded(path, SIZE_LIMITS.yaml);
  const { text, doubt } = decoded;
  if (doubt && !doubt.suspect) throw undecodable(path, doubt);
  const document = parseYaml(nameOf(path), text);
  if (doubt?.suspect?.test(JSON.stringify(document.value))) {
    const index = text.split(/\r\n?|\n/).findIndex((line) => line.includes('\ufffd') && !/^\s*#/.test(line));
    throw undecodable(path, index < 0 ? doubt : { ...doubt, line: index + 1 });
  }
  return { ...document, text: despiteDoubt(path, decoded) };
}
