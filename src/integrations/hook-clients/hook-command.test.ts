import { expect, it, onTestFinished, vi } from 'vitest';
import { HookCommand } from './hook-command.ts';

const HOMES = ["C:\\Users\\O'Neil\\state", 'a\\b', 'it\u2019s; $x `y` "z"', "x'; exit 2", 'x || exit 2', ''];

it.each(['linux', 'win32'] as const)('reads back each line that it writes on %s', (platform) => {
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  onTestFinished(() => spy.mockRestore());
  for (const home of HOMES) {
    const command = new HookCommand(['C:\\Program Files\\node.exe', 'C:\\m\\dist\\cli.cjs'], 'codex', [
      '--ignore-environment',
      '--home',
      home,
    ]);
    for (const options of [{}, { failsClosed: true }, { fallback: { text: 'none' } }])
      expect(HookCommand.parse(command.shellLine(options), 'codex')).toEqual(command);
  }
});

it('gives up on a long run of quotes', () => {
  expect(HookCommand.parse(`& ${"''".repeat(5000)} codex`, 'codex')).toBeUndefined();
});
