import { isRecord } from '../../../util/index.ts';

/** A value that a header cannot hold as it is goes in Base64. */
function encode(text: string): string {
  const isPlain = /^[!-~](?:[\t -~]*[!-~])?$/.test(text) && !/^=\?base64\?.*\?=$/.test(text);
  return isPlain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** Over HTTP, a stateless server wants the arguments that its schema marks with `x-mcp-header` as headers too. */
export function argumentHeaders(schema: unknown, value: unknown): [string, string][] {
  if (!isRecord(schema) || value === undefined || value === null) return [];
  const name = schema['x-mcp-header'];
  if (typeof name === 'string')
    return typeof value === 'object' ? [] : [[`Mcp-Param-${name}`, encode(String(value))]];
  const properties = isRecord(schema.properties) && isRecord(value) ? Object.entries(schema.properties) : [];
  return properties.flatMap(([key, inner]) =>
    argumentHeaders(inner, (value as Record<string, unknown>)[key]),
  );
}
