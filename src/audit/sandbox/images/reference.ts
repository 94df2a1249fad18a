import { isLoopback } from '../../../util/index.ts';

export interface ImageReference {
  registry: string;
  repository: string;
  /** `:tag` or `@sha256:…`. */
  version: string;
}

const REGISTRY = /^(?:[a-z\d][a-z\d.-]*|\[[\da-f:]+\])(?::\d{1,5})?$/i;
const REST = /^([a-z\d][a-z\d._-]*(?:\/[a-z\d][a-z\d._-]*)*)(:\w[\w.-]{0,127})?(@sha256:[\da-f]{64})?$/;

/** As Docker reads it. Anything that an engine could take for a flag or a local path is refused. */
export function parseReference(text: string): ImageReference | undefined {
  const [first = '', ...others] = text.split('/');
  const hasRegistry = others.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const registry = hasRegistry ? first.toLowerCase() : 'docker.io';
  const [, name, tag, digest] = REST.exec(hasRegistry ? others.join('/') : text) ?? [];
  if (!name || text.length > 400 || !REGISTRY.test(registry) || !URL.canParse(`https://${registry}`))
    return undefined;
  const repository = registry === 'docker.io' && !name.includes('/') ? `library/${name}` : name;
  return { registry, repository, version: digest ?? tag ?? ':latest' };
}

export const fullName = ({ registry, repository, version }: ImageReference): string =>
  `${registry}/${repository}${version}`;

/** Such a registry may speak plain HTTP, as Docker allows. */
export function isOnLoopback({ registry }: ImageReference): boolean {
  return isLoopback(new URL(`https://${registry}`).hostname);
}
