/** A command line that starts `mantlet mcp`, taken apart. */
export interface ProxyCommand {
  command: string;
  /** The arguments before `mcp`: Mantlet's script, or those of a launcher such as npx. */
  launcher: string[];
  /** The arguments after `mcp`. */
  flags: string[];
}

const MANTLET = /(?:^|[\\/])(?:mantlet(?:@[^\\/]*|\.cmd|\.exe)?|dist[\\/]cli\.mjs)$/i;

export function proxyCommandOf(entry: {
  command?: string | null;
  args?: string[] | null;
}): ProxyCommand | undefined {
  const command = entry.command ?? '';
  const args = entry.args ?? [];
  const at = args.findIndex((arg, index) => arg === 'mcp' && MANTLET.test(args[index - 1] ?? command));
  if (at < 0) return undefined;
  const proxy = { command, launcher: args.slice(0, at), flags: args.slice(at + 1) };
  // Other packages have a dist/cli.mjs with an `mcp` command too.
  const isNamed = /mantlet/i.test(args[at - 1] ?? command);
  return isNamed || flagOf(proxy, '--servers') !== undefined || proxy.flags.includes('--')
    ? proxy
    : undefined;
}

function indexOfFlag({ flags }: ProxyCommand, name: string): number {
  const own = flags.includes('--') ? flags.slice(0, flags.indexOf('--')) : flags;
  return own.findLastIndex((flag) => flag === name || flag.startsWith(`${name}=`));
}

export function flagOf(proxy: ProxyCommand, name: string): string | undefined {
  const at = indexOfFlag(proxy, name);
  return proxy.flags[at] === name ? proxy.flags[at + 1] : proxy.flags[at]?.slice(name.length + 1);
}

export function withFlag(proxy: ProxyCommand, name: string, value: string | undefined): ProxyCommand {
  if (value === undefined || value === flagOf(proxy, name)) return proxy;
  const at = indexOfFlag(proxy, name);
  const { flags } = proxy;
  return {
    ...proxy,
    flags: at < 0 ? [...flags, name, value] : flags.toSpliced(at, flags[at] === name ? 2 : 1, name, value),
  };
}
