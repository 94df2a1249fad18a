const TIME_STATEMENT =
  /\b(?:now|today|timestamp|current (?:\w+ )?(?:date|time)\w*|(?:date|time) is)\b[^\n]{0,80}/gi;
const TIME_OF_DAY = /(?<![\d:])\d{1,2}:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]m\b)?/i;

/** Removes the current time from a system prompt, since it differs when the same request is sent again. */
export function withoutCurrentTime(text: string): string {
  return text.replace(TIME_STATEMENT, (sentence) => sentence.replace(TIME_OF_DAY, ''));
}
