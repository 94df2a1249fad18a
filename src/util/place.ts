/** Such as `api.example:443`, or `[2001:db8::1]:443`. */
export function placeLabel({ host, port }: { host: string; port?: number }): string {
  return port === undefined ? host : `${host.includes(':') ? `[${host}]` : host}:${port}`;
}
