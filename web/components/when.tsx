import { utc } from '../lib/format.ts';

/** Shows a time in the reader's time zone. */
export function When({ time, withSeconds }: { time: string | number; withSeconds?: boolean }) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString(undefined, {
    ...(!(isToday && withSeconds) && {
      year: 'numeric',
      month: 'short',
      day: 'numeric',
      timeZoneName: 'short',
    }),
    hour: 'numeric',
    minute: '2-digit',
    second: withSeconds ? '2-digit' : undefined,
  });
  return (
    <time dateTime={date.toISOString()} title={utc(time)}>
      {text}
    </time>
  );
}
