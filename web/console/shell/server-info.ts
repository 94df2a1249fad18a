import type { ConsoleInfo } from '../../../src/server/index.ts';

export const root = document.getElementById('root') as HTMLElement;
export const serverInfo: ConsoleInfo = JSON.parse(root.dataset.info ?? '');
