import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ReadStream } from 'node:tty';
import type { Proposal } from '../../../integrations/replay/index.ts';
import { renderProposal } from '../render/proposals.ts';

const ANSWER = /^(?:y(?:es)?|no?|q(?:uit)?|)$/;

/** Where a person can answer, if one is there. Standard input may carry the transcripts instead. */
export function openTerminal(isInputTaken: boolean): NodeJS.ReadStream | undefined {
  if (!process.stderr.isTTY) return undefined;
  if (!isInputTaken) return process.stdin.isTTY ? process.stdin : undefined;
  try {
    return new ReadStream(openSync(process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty', 'r+'));
  } catch {
    return undefined;
  }
}

/** Shows each proposal, and returns those that the person accepts. The end of the input counts as "quit". */
export async function askAbout(proposals: Proposal[], input: NodeJS.ReadStream): Promise<Proposal[]> {
  const reader = createInterface({ input, terminal: false });
  const lines = reader[Symbol.asyncIterator]();
  async function ask(question: string): Promise<string> {
    process.stderr.write(question);
    const { done, value } = await lines.next();
    if (done) process.stderr.write('\n');
    const answer = done ? 'q' : value.trim().toLowerCase();
    return ANSWER.test(answer) ? answer : ask('Type y to accept, n to skip, or q to skip the rest: ');
  }

  const accepted: Proposal[] = [];
  for (const [index, proposal] of proposals.entries()) {
    process.stderr.write(`${renderProposal(proposal).join('\n')}\n`);
    const answer = await ask(`Accept ${index + 1} of ${proposals.length}? [y/N/q] `);
    if (answer.startsWith('q')) break;
    if (answer.startsWith('y')) accepted.push(proposal);
  }
  reader.close();
  return accepted;
}
