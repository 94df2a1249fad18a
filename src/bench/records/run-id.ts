/** The id under which a round of a run's rechecks is stored: the extra plays of its cases that got worse. */
export const recheckId = (runId: string, round = 0): string =>
  `${runId}${round > 0 ? `-${round + 1}` : ''}-recheck`;
