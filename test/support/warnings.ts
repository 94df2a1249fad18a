import { onTestFinished, vi } from 'vitest';

/** Keeps what is written to stderr from here to the end of the test, and gives a way to read it. */
export function watchWarnings(): () => string {
  const spy = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.join('\n');
}
