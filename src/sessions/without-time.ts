const STATES_THE_TIME =
  /\b(?:now|today|timestamp|current (?:\w+ )?(?:date|time)\w*|(?:date|time) is)\b[^\n]{0,80}/gi;
const TIME_OF_DAY = /(?<![\d:])\d{1,2}:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]m\b)?/i;

/** Many system prompts state the time, which differs when the same request is sent again. */
export function withoutClock(text: string): string {
  return text.replace(STATES_THE_TIME, (sentence) => sentence.replace(TIME_OF_DAY, ''));
}
