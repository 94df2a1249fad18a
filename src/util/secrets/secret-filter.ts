import { forEachHash, piecesOf } from './known-secrets.ts';

/** JSON may escape a character in several ways, and more than once. */
const unescaped = (json: string): string =>
  json.replace(/\\+(?:u([\da-f]{4}))?/gi, (_escape, unit?: string) =>
    unit ? String.fromCharCode(Number.parseInt(unit, 16)).replace('\\', '') : '',
  );

/** The hashes of each piece of a secret. They are computed once, and looked up in many filters. */
type Probe = number[][];

export function probeFor(secret: string): Probe {
  return piecesOf(secret).map((piece) => {
    const hashes: number[] = [];
    forEachHash(unescaped(JSON.stringify(piece).slice(1, -1)), (hash) => hashes.push(hash));
    return hashes;
  });
}

/** A Bloom filter that says whether some JSON texts may hold a secret, in a byte for each of their characters. */
export class SecretFilter {
  private readonly bits: Uint8Array;

  constructor(characters: number) {
    this.bits = new Uint8Array(characters);
  }

  add(json: string): void {
    const { bits } = this;
    forEachHash(unescaped(json), (hash) => {
      const index = (hash >>> 3) % bits.length;
      bits[index] = (bits[index] ?? 0) | (1 << (hash & 7));
    });
  }

  /** Never false for a secret that is there. */
  mayHold(probe: Probe): boolean {
    const { bits } = this;
    return probe.some((hashes) =>
      hashes.every((hash) => (bits[(hash >>> 3) % bits.length] ?? 0) & (1 << (hash & 7))),
    );
  }
}
