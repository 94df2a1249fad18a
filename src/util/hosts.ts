export function isLoopbackHost(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|\[?::1\]?)$/i.test(host);
}

/** Such as `api.example:443`, or `[2001:db8::1]:443`. */
export function formatHostPort({ host, port }: { host: string; port?: number }): string {
  return port === undefined ? host : `${host.includes(':') ? `[${host}]` : host}:${port}`;
}
