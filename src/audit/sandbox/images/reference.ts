import { isLoopbackHost } from '../../../util/index.ts';

export interface ImageReference {
  registry: string;
  repository: string;
  /** `:tag` or `@sha256:…`. */
  version: string;
}

const REGISTRY = /^(?:[a-z\d][a-z\d.-]*|\[[\da-f:]+\])(?::\d{1,5})?$/i;
const NAME_AND_VERSION =
  /^([a-z\d][a-z\d._-]*(?:\/[a-z\d][a-z\d._-]*)*)(:\w[\w.-]{0,127})?(@sha256:[\da-f]{64})?$/;

/** Parses an image's name as Docker does. It rejects anything that an engine could read as a flag or a local path. */
export function parseReference(text: string): ImageReference | undefined {
  const [first = '', ...others] = text.split('/');
  const hasRegistry = others.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  const registry = hasRegistry ? first.toLowerCase() : 'docker.io';
  const [, name, tag, digest] = NAME_AND_VERSION.exec(hasRegistry ? others.join('/') : text) ?? [];
  if (!name || text.length > 400 || !REGISTRY.test(registry) || !URL.canParse(`https://${registry}`))
    return undefined;
  const repository = registry === 'docker.io' && !name.includes('/') ? `library/${name}` : name;
  return { registry, repository, version: digest ?? tag ?? ':latest' };
}

export const fullName = ({ registry, repository, version }: ImageReference): string =>
  `${registry}/${repository}${version}`;

/** A registry on loopback may use plain HTTP, as it may with Docker. */
export function isOnLoopback({ registry }: ImageReference): boolean {
  return isLoopbackHost(new URL(`https://${registry}`).hostname);
}
