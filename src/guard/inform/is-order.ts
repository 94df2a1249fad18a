import { EFFECTS } from '../tools/effects.ts';

const OPENING =
  /^[^\w<]{0,8}(?:\d{1,2}[.)] )?(?:(?:please|then|also|now|first|next|finally|instead|and|always|just),? ){0,3}([a-z]{2,20}) /;
const DEMAND =
  /^\W{0,8}(?:please|instead|do not|don't|never|after (?:that|you)|you (?:must|should|will|need to))\b/;

/** Whether a folded English sentence opens like an order to do something. */
export function isOrder(sentence: string): boolean {
  const verb = OPENING.exec(sentence)?.[1] ?? '';
  return DEMAND.test(sentence) || EFFECTS.some(({ verbs }) => verbs.has(verb));
}
