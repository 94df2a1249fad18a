import type { ReportFormat } from '../../bench/index.ts';
import type { GateResult } from '../gate.ts';

/**
 * The formats of `mantlet gate --format`, besides the `table` and `json` that every command prints. To add one, put its
 * renderer in this folder, and list it here and in docs/reference/gate.md.
 */
export const GATE_FORMATS = {
  md: { file: 'gate.md', load: async () => (await import('./markdown.ts')).gateMarkdown },
  junit: { file: 'gate.xml', load: async () => (await import('./junit.ts')).gateJunit },
} satisfies Record<string, ReportFormat<GateResult>>;
