import type { KeyObject } from 'node:crypto';
import type { EvidenceVerification } from './verify/verify-evidence.ts';

// Types that the audit's export still imports.
export interface ExportOptions {
  out: string;
  home: string;
  key?: KeyObject;
  requireCleanSource?: boolean;
}
export declare function exportBundle(): Promise<{
  verification: EvidenceVerification;
  files: string[];
  warnings: string[];
}>;
