import type { Operation } from '../operation.ts';

export function readPageScript(_code: string): Operation[] {
  return [{ effect: 'unknown', name: 'page script', values: [], inputs: [] }];
}
