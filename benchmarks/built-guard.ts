const { createGuard }: typeof import('../src/exports/main.ts') = await import(
  new URL('../dist/index.mjs', import.meta.url).href
);

/** The guard as it is shipped, with no policy and no model. */
export const guard = createGuard();
