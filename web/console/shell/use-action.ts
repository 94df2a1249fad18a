import { useState } from 'react';
import { messageOf } from '../../../src/util/index.ts';

export interface Action {
  isBusy: boolean;
  /** The error of the last attempt, if it failed. */
  problems: string[];
  /** Does nothing while it is busy. */
  run(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState({ isBusy: false, problems: [] as string[] });
  async function run(work: () => Promise<unknown>) {
    if (state.isBusy) return;
    setState({ isBusy: true, problems: [] });
    const problems = await work().then(
      () => [],
      (error) => [messageOf(error)],
    );
    setState({ isBusy: false, problems });
  }
  return { ...state, run };
}
