/** A step found something wrong, or could not reach what it needs. */
export class StepFailure extends Error {
  constructor(
    readonly kind: 'finding' | 'inconclusive',
    message: string,
  ) {
    super(message);
  }
}
