export function readToolScript(_code: string): { tool: string; args: unknown }[] | undefined {
  return undefined;
}
