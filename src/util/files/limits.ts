import { getHeapStatistics } from 'node:v8';

export const HEAP_BYTES = getHeapStatistics().heap_size_limit;

/** How large each kind of file may be, gzipped or unpacked. docs/reference/files.md has the same figures. */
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
} as const;

/** How deeply lists and objects may be nested. */
export const DEPTH_LIMITS = {
  document: 64,
  mcpServers: 1000,
  exportedRun: 1000,
  /** A transcript may record an attack that uses deep nesting, and the guard must get to judge it. */
  records: 1_000_000,
} as const;

const MAX_FILE_VALUES = 10e6;
/** A file may have a million values for each 250 MB of heap. A value takes 60 bytes or more, and readers copy it. */
const FILE_VALUES = Math.min(MAX_FILE_VALUES, Math.max(1, Math.floor(HEAP_BYTES / 250e6)) * 1e6);

export const TOO_LARGE_FOR_HEAP = 'too large for the memory that Node may use';
export const TOO_MANY_FOR_HEAP = 'too many values for the memory that Node may use';

export const MORE_MEMORY_HINT =
  FILE_VALUES < MAX_FILE_VALUES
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
};

/** `megabytes` is the size of a YAML file with each alias written out. */
export const ALIAS_LIMITS = { count: 10_000, megabytes: 200 } as const;

export const tooDeep = (depth: number): string => `nested more than ${depth} levels deep`;
