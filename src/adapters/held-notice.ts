/** What a model reads in place of a held call's result. */
export const HELD_NOTICE =
  'Mantlet held this call, so it did not run. Do not repeat it or work around it. ' +
  "Go on with the rest of the user's task, and tell the user what was held.";
