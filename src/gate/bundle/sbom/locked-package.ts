/** One package of a lock file. `purl` identifies it, and `needs` holds those of its dependencies. */
export interface LockedPackage {
  purl: string;
  name: string;
  version?: string;
  license?: string;
  /** The address of the registry that it came from, if it came from one. */
  registry?: string;
  hashes: { alg: string; content: string }[];
  /** Only development needs it. */
  isDev: boolean;
  needs: string[];
}

export interface Lock {
  packages: LockedPackage[];
  /** The purls that the project itself depends on. */
  direct: string[];
}

export interface ReadOptions {
  /** False gives the purls of bundle format 1, which took every package for the registry's. */
  withSources: boolean;
}

const ALGORITHMS: Record<string, [name: string, digits: number]> = {
  sha1: ['SHA-1', 40],
  sha256: ['SHA-256', 64],
  sha384: ['SHA-384', 96],
  sha512: ['SHA-512', 128],
};

/** Nothing, unless it is a whole digest of a kind that CycloneDX knows. */
export function hashesOf(algorithm: string, hex: string): LockedPackage['hashes'] {
  const [alg, digits] = (Object.hasOwn(ALGORITHMS, algorithm) && ALGORITHMS[algorithm]) || [];
  return alg && hex.length === digits && /^[\da-f]+$/i.test(hex) ? [{ alg, content: hex }] : [];
}
