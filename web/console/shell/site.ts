import type { Site } from '../../../src/server/index.ts';

export const root = document.getElementById('root') as HTMLElement;
export const site: Site = JSON.parse(root.dataset.site ?? '');
