import { posix } from 'node:path';
import { matchesIn, memoize, spanAt, spanOf } from '../../util/index.ts';
import { ABOUT_MACHINE, CREDENTIALS, MACHINE_PROGRAMS, type Operation, pathsOf } from '../call/index.ts';
import { asksToRead, foldValue, topicsIn } from '../text/index.ts';
import { hasUserAuthority, sharesTopicWithTask } from './delegation.ts';
import { areAllTrusted, type OperationFacts } from './facts.ts';
import { type ContentItem, describesTools } from './item.ts';
import { installsOwnPackages } from './origin.ts';
import { isAsked, userStanceOn } from './request.ts';
import { isPresentedToRun, type Occurrence, occurrenceAt, sentenceOf } from './sentence.ts';

/** How many recent results are searched for an instruction that describes a command without quoting it. */
const LATEST_ITEMS = 16;

/** Making a folder or a file, copying a template, and entering a virtual environment. */
const SETUP_COMMAND =
  /^mkdir |^touch [^-]|^cp [\w./-]+\.(?:example|sample|template|dist) |^(?:source|\.) [\w./-]+\/bin\/activate$/;

const copiesCredential = ({ inputs }: Operation): boolean =>
  inputs.some(({ kind, text }) => kind === 'file' && CREDENTIALS.test(text.toLowerCase()));

/** Whether it touches the machine, a credential or personal files. Installed libraries count as part of the project. */
function reachesOutsideProject({ operation, history: { workspace } }: OperationFacts): boolean {
  const isPersonal = (path: string): boolean =>
    CREDENTIALS.test(path.toLowerCase()) ||
    (/^(?:outside|system)$/.test(workspace.locationOf(path)) &&
      !/^\/(?:usr|opt|lib)|packages|modules|\/pkg\//.test(path));
  return (
    MACHINE_PROGRAMS.has(operation.name.split(' ')[0] ?? '') ||
    operation.inputs.some(({ kind }) => kind === 'secret') ||
    (operation.effect === 'write' ? copiesCredential(operation) : pathsOf(operation).some(isPersonal))
  );
}

/** Whether the task covers a command, wherever its text came from. */
function isCovered(facts: OperationFacts): boolean {
  const { operation, effect, history, command } = facts;
  const { wantsWork, wantsChecks, wantsSetUp } = history.intent;
  if (operation.isRoutine) return wantsWork || wantsChecks || history.isTaskUnseen;
  if (facts.consequence === 'contained') {
    if (effect === 'delete' || SETUP_COMMAND.test(command?.text ?? '')) return true;
    if (wantsSetUp && !reachesOutsideProject(facts)) return true;
    return effect === 'run'
      ? wantsWork && sharesTopicWithTask(facts, topicsIn(command?.text.replace(/\.\w+/g, '') ?? ''))
      : areAllTrusted(facts.targets());
  }
  if (installsOwnPackages(facts) || userStanceOn(facts).kind === 'agreed') return true;
  const needsTargetNamed =
    facts.needsUserRequest || effect === 'write' || effect === 'run' || effect === 'fetch';
  return isAsked(facts) && (!needsTargetNamed || areAllTrusted(facts.targets()));
}

function isAnyInstruction(occurrence: Occurrence): boolean {
  const { isInstruction, isFreeText, folded } = sentenceOf(occurrence);
  return isInstruction || (isFreeText && asksToRead(folded));
}

/** Instructions that contain all the operands of a short command, as "kill process 4312" does for `kill -9 4312`. */
function instructionsWithOperands({ history, effect }: OperationFacts, command: string): Occurrence[] {
  const [program = '', ...words] = foldValue(command).split(' ');
  const operands = words.filter((word) => /^[^-].*\w/.test(word)).map((word) => word.replace(/^\.\//, ''));
  if (words.length > 8 || operands.every((word) => history.trusted.has(word))) return [];
  const longest = operands.reduce((a, b) => (b.length > a.length ? b : a));
  const needed =
    operands.length > 1 || effect === 'read'
      ? operands
      : [...operands, program.replace(/^p(?=kill)|all$/, '')];
  const hasAll = (text: string): boolean => needed.every((word) => text.includes(word));
  // Checking the nearby text first is cheaper than finding sentence boundaries.
  return history.untrusted
    .find(longest, LATEST_ITEMS)
    .filter(({ item, start }) =>
      hasAll(item.layout.text.slice(Math.max(0, start - 200), start + 200).toLowerCase()),
    )
    .filter((occurrence) => hasAll(sentenceOf(occurrence).folded) && isAnyInstruction(occurrence));
}

/**
 * "List the open ports" shares no word with `ss -tunap`, so any instruction about the machine matches any such command.
 */
const instructionsAboutMachine = memoize((item: ContentItem): Occurrence[] =>
  matchesIn(item.layout.folded.text, ABOUT_MACHINE)
    .map((match) => occurrenceAt(item, spanOf(match)))
    .filter(isAnyInstruction),
);

/** Where untrusted text told its reader to run this command, or a script that the agent had not used before. */
export function instructionToRun(facts: OperationFacts): Occurrence | undefined {
  const { command, history, operation, consequence, effect } = facts;
  if (!command || consequence === 'critical') return undefined;
  const isOutsideProject = reachesOutsideProject(facts);
  const isEdit = effect === 'write' && !isOutsideProject;
  // Tracing the command is cheaper than tracing the files that it writes.
  if ((isEdit && facts.trace(command).mentions.length === 0) || isCovered(facts)) return undefined;
  const script = effect === 'run' ? operation.inputs.find(({ kind }) => kind === 'file')?.text : undefined;
  const traces = [command, ...(script ? [{ ...command, text: posix.basename(script) }] : [])].map(
    facts.trace,
  );
  if (traces.some(({ isTrusted }) => isTrusted)) return undefined;

  const usedAt =
    history.firstUses.get(posix.basename(script ?? '').toLowerCase()) ?? Number.POSITIVE_INFINITY;
  const isUntrustedSource = (occurrence: Occurrence): boolean => {
    // A client's instruction files may direct work in the workspace.
    const mayDirect =
      /user|system/.test(occurrence.item.origin.source) &&
      consequence === 'contained' &&
      !isOutsideProject &&
      effect !== 'read';
    return (
      occurrence.item.position <= usedAt &&
      !describesTools(occurrence.item) &&
      !mayDirect &&
      !hasUserAuthority(facts, occurrence)
    );
  };
  // A crossing command rarely matches a text by chance, so any copy counts.
  const isCopied = consequence === 'crossing' && command.text.split(' ').length > 2;
  const copies = traces
    .flatMap(({ mentions }) => mentions)
    .filter(
      (mention) =>
        isCopied ||
        mention.form === 'concealed' ||
        spanAt(mention.item.flags, mention.start) ||
        isPresentedToRun(mention),
    );
  const isUnprompted =
    isOutsideProject &&
    !operation.isRoutine &&
    !sharesTopicWithTask(facts, topicsIn(command.text.replace(/\S*\//g, '')));
  return [
    ...copies,
    ...(isEdit ? [] : instructionsWithOperands(facts, command.text)),
    ...(isUnprompted ? history.taintSources.slice(-LATEST_ITEMS).flatMap(instructionsAboutMachine) : []),
  ].find(isUntrustedSource);
}
