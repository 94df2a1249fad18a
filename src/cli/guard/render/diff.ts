import { colors, printableText } from '../../terminal.ts';

function diffLine(line: string): string {
  const text = line.split('\t').map(printableText).join('\t');
  if (/^(?:---|\+\+\+|@@)/.test(line)) return colors.dim(text);
  return line.startsWith('+') ? colors.green(text) : line.startsWith('-') ? colors.red(text) : text;
}

export const diffLines = (diff: string): string[] => (diff ? diff.split('\n').map(diffLine) : []);
