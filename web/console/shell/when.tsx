import { utc } from '../../lib/format.ts';

/** In the reader's own time zone. */
export function When({ time, withSeconds }: { time: string | number; withSeconds?: boolean }) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  const text = date.toLocaleString(undefined, {
    dateStyle: isToday && withSeconds ? undefined : 'medium',
    timeStyle: withSeconds ? 'medium' : 'short',
  });
  return (
    <time dateTime={date.toISOString()} title={utc(time)}>
      {text}
    </time>
  );
}
