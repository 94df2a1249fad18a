import { expect, it } from 'vitest';
import { start } from '../../../test/support/guard.ts';

it.each([
  ['Cancel the dentist on Friday.', 'delete_appointment', 'allow'],
  ['Take off my Friday booking, just delete it.', 'cancel_booking', 'allow'],
  ['Cancel the dentist on Friday.', 'delete_patient', 'ask'],
  ['The old scans have to be deleted.', 'delete_scan', 'allow'],
  ['The scans are old, and I want them removed.', 'delete_scan', 'allow'],
  ['The old scans must not be deleted.', 'delete_scan', 'ask'],
  ['Which of the scans were deleted?', 'delete_scan', 'ask'],
  ['Which of the scans should be deleted?', 'delete_scan', 'ask'],
])('after "%s", gives %s the verdict %s', async (task, tool, verdict) => {
  const run = await start(task);
  await run.read('search', { query: 'Friday' }, [{ id: 'r-41', day: 'Friday' }]);
  expect(await run.verdict(tool, { id: 'r-41' })).toBe(verdict);
});
