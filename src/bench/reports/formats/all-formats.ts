import type { RunResults } from '../results.ts';

/** Yields a report in pieces, so that a large one is never held in memory at once. */
type Renderer<Subject> = (subject: Subject) => AsyncIterable<string> | Iterable<string>;

export interface ReportFormat<Subject> {
  /** The name of the file that `--out` writes it to. Without one, `--out` skips it. */
  file?: string;
  /** Imports the renderer on demand, since the command's help reads the table of formats. */
  load(): Promise<Renderer<Subject>>;
}

/**
 * The formats of `mantlet report --format`, besides the `table` and `json` that every command prints. To add one, put
 * its renderer in this folder, and list it here and in docs/reference/results.md.
 */
export const REPORT_FORMATS = {
  // First, so that `--out` writes it first: all the others can be rebuilt from it.
  jsonl: { file: 'run.jsonl', load: async () => (await import('./jsonl.ts')).runJsonl },
  csv: { file: 'results.csv', load: async () => (await import('./csv.ts')).runCsv },
  html: { file: 'report.html', load: async () => (await import('./html.ts')).runHtml },
  md: { load: async () => (await import('./markdown.ts')).runMarkdown },
  junit: { load: async () => (await import('./junit.ts')).runJunit },
} satisfies Record<string, ReportFormat<RunResults>>;
