import { isDeepStrictEqual } from 'node:util';
import { parse } from 'smol-toml';
import { tomlSizeProblem } from '../../../util/files/index.ts';
import { MantletError, recordOrEmpty } from '../../../util/index.ts';
import { type ClientSettings, editFile } from '../../client-settings/index.ts';
import { readSettingsFile } from '../hooks-file.ts';

// Codex runs no hook for what it types into a running command, and only a command in a terminal can be typed into.
// Writing the parsed TOML back would lose its comments, so marked lines are added and taken out again.

export const TERMINAL_FEATURE = 'unified_exec_tty';
const MARK = '# added by mantlet hook install';
const TABLE = `[features] ${MARK}`;
const SETTING = `${TERMINAL_FEATURE} = false ${MARK}`;
const NEW_FILE = `${TABLE}\n${SETTING}\n`;
const TABLE_LINE = /^[ \t]*\[[ \t]*["']?features["']?[ \t]*\].*/m;

function parseToml(text: string): Record<string, unknown> | undefined {
  try {
    return tomlSizeProblem(text) ? undefined : structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }));
  } catch {
    return undefined;
  }
}

/** A file that Codex could not read either has no settings. */
export async function readCodexConfig(file: string): Promise<ClientSettings> {
  const settings = await readSettingsFile(file).catch((error) => {
    if (!(error instanceof MantletError)) throw error;
  });
  return { source: file, values: parseToml(settings?.text ?? '') ?? {} };
}

const lineBreakOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

/** Leaves the text as it is if the user has set the feature, or if no line adds it and changes nothing else. */
function withSetting(text: string | undefined): string {
  if (text === undefined) return NEW_FILE;
  const values = parseToml(text);
  const features = recordOrEmpty(values?.features);
  if (!values || TERMINAL_FEATURE in features) return text;
  const [eol, body] = [lineBreakOf(text), text.replace(/\r?\n$/, '')];
  const candidates = [
    text.replace(TABLE_LINE, `$&${eol}${SETTING}`),
    [body, '', TABLE, SETTING].join(eol) + text.slice(body.length),
    `features.${SETTING}${eol}${text}`,
  ];
  const wanted = { ...values, features: { ...features, [TERMINAL_FEATURE]: false } };
  return candidates.find((candidate) => isDeepStrictEqual(parseToml(candidate), wanted)) ?? text;
}

function withoutSetting(text: string | undefined): string | undefined {
  if (text === undefined || text === NEW_FILE) return undefined;
  const eol = lineBreakOf(text);
  const rest = text.replace(`features.${SETTING}${eol}`, '').replace(eol + SETTING, '');
  // Codex may have put other features under the table since.
  if (Object.keys(recordOrEmpty(parseToml(rest)?.features)).length > 0) return rest;
  return rest.replace(eol + eol + TABLE, '').replace(TABLE + eol, '');
}

/** The file may hold keys, so its diff shows only Mantlet's lines. The others are blank, and only keep the count. */
const OWN_LINES_ONLY = {
  mask: (text: string) =>
    text.replace(/[^\n]*\n|[^\n]+/g, (line) => `${line.trimEnd().endsWith(MARK) ? line.trimEnd() : ''}\n`),
  context: 0,
};

export async function editTerminalSetting(action: 'install' | 'uninstall', file: string, dryRun: boolean) {
  const settings = await readSettingsFile(file);
  const text = (action === 'install' ? withSetting : withoutSetting)(settings.text);
  const note = `With ${TERMINAL_FEATURE} = false in ${file}, Codex cannot type into a running command, which no hook would see.`;
  return { ...(await editFile(settings, { text, dryRun, skipsBackup: true }, OWN_LINES_ONLY)), note };
}
