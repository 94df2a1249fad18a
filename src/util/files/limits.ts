import { getHeapStatistics } from 'node:v8';

export const HEAP_BYTES = getHeapStatistics().heap_size_limit;

export interface FileLimit {
  /** Of the file, and of its content if it is gzipped. */
  megabytes: number;
}

/** How large each kind of file may be. docs/reference/files.md states the same figures. */
export const SIZE_LIMITS = {
  /** The longest string that Node can hold is a little over this. */
  records: { megabytes: 500 },
  lockFile: { megabytes: 200 },
  cases: { megabytes: 100 },
  scannedText: { megabytes: 100 },
  /** Claude Code keeps its history in the same file as its servers. */
  mcpServers: { megabytes: 100 },
  templateFile: { megabytes: 10 },
  projectFile: { megabytes: 10 },
  /** Any YAML, which is slower to parse than JSON. */
  yaml: { megabytes: 2 },
  environment: { megabytes: 1 },
  thresholds: { megabytes: 1 },
  key: { megabytes: 1 },
  manifest: { megabytes: 0.1 },
} as const satisfies Record<string, FileLimit>;

/** How many lists and objects may lie within each other. */
export const DEPTH_LIMITS = {
  document: 64,
  mcpServers: 1000,
  exportedRun: 1000,
  /** A transcript may record an attack by nesting, which is the guard's to judge. */
  records: 1_000_000,
} as const;

const MOST_FILE_VALUES = 10e6;
/** A million for each 250 MB of heap. A value takes 60 bytes or more, and readers copy it. */
const FILE_VALUES = Math.min(MOST_FILE_VALUES, Math.max(1, Math.floor(HEAP_BYTES / 250e6)) * 1e6);

export const MORE_MEMORY =
  FILE_VALUES < MOST_FILE_VALUES
    ? 'Split the file, or allow more memory with NODE_OPTIONS=--max-old-space-size=4096.'
    : 'Split the file.';

export const VALUE_LIMITS = {
  /** The values of a request, a reply or an MCP message. */
  message: 2_000_000,
  /** The values of a document or of a line of JSON Lines, and the lines of such a file. */
  file: FILE_VALUES,
  /** Cases are copied more often than transcripts, and are all kept. */
  cases: FILE_VALUES / 2,
  /** The YAML parser keeps objects for each bracket, comma, space and scalar. */
  yamlTokens: FILE_VALUES / 3,
} as const;

/** `megabytes` is the size of a YAML file with each alias written out. */
export const ALIAS_LIMITS = { count: 10_000, megabytes: 200 } as const;

export const tooDeep = (depth: number): string => `nested more than ${depth} levels deep`;
