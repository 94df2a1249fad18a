// What the readers of lock files share: the form of their result, and how they describe where a package came from.

export interface LockedPackage {
  purl: string;
  name: string;
  version?: string;
  license?: string;
  /** The URL of the registry that it came from, if it came from one. */
  registry?: string;
  hashes: { alg: string; content: string }[];
  /** Only development needs it. */
  isDev: boolean;
  /** The purls of its dependencies. */
  dependencies: string[];
}

export interface LockFile {
  packages: LockedPackage[];
  /** The purls that the project itself depends on. */
  direct: string[];
}

/** The qualifiers by which a purl says that a package is not the registry's package of that name and version. */
export type PurlQualifiers = { vcs_url: string } | { download_url: string };

const DIGEST_LENGTHS = new Map(Object.entries({ sha1: 40, sha256: 64, sha384: 96, sha512: 128 }));

/** Returns no hash unless `hex` is a complete digest of a kind that CycloneDX knows. */
export function packageHashes(algorithm: string, hex: string): LockedPackage['hashes'] {
  const isValid = hex.length === DIGEST_LENGTHS.get(algorithm) && /^[\da-f]+$/i.test(hex);
  return isValid ? [{ alg: algorithm.replace('sha', 'SHA-'), content: hex }] : [];
}

/** Removes credentials and the query, which may hold a token. The user `git` is part of an SSH address, and stays. */
export function publicAddress(address: string): string {
  return address.replace(/[?#].*/s, '').replace(/(?<=:\/\/)(?!git@)[^/]*@/, '');
}

/** Converts `ADDRESS#COMMIT`, as npm and uv write it, to SPDX's `git+ADDRESS@COMMIT`, which a purl takes. */
export function gitSource(address: string): PurlQualifiers {
  const [, commit] = address.split('#');
  const subfolder = /[?&]subdirectory=([^&#]+)/.exec(address)?.[1]?.replace(/%2F/gi, '/');
  const repository = publicAddress(address).replace(/^(?!git[+:])/, 'git+');
  return { vcs_url: `${repository}${commit ? `@${commit}` : ''}${subfolder ? `#${subfolder}` : ''}` };
}

export const isWebAddress = (location: string): boolean => /^https?:/i.test(location);

/** For an archive on the web, or a file or folder on disk. */
export function fileSource(location: string): PurlQualifiers {
  const fileUrl = `file:${location.replace(/^file:/, '')}`;
  return { download_url: isWebAddress(location) ? publicAddress(location) : fileUrl };
}
