import { posix } from 'node:path';
import { type Classification, classify } from '../operations/classify.ts';
import type { Operation, Value } from '../operations/operation.ts';
import { readToolName, type ToolName } from '../operations/tool-name.ts';
import { ancestorsOf } from '../operations/workspace.ts';
import { findAll } from '../text/find.ts';
import { foldValue } from '../text/fold.ts';
import type { History } from './history.ts';
import type { Item } from './item.ts';
import { sentenceOf } from './sentence.ts';
import { type Trace, traceValue } from './trace.ts';
import { isTarget } from './values.ts';

export interface FactSources {
  history: History;
  /** Verify's minimum tier. At 2, flagged content vouches for nothing after the flag; at 3, no untrusted prose does. */
  minimumTier: number;
  /** Whether the policy's allow lists name a value. */
  isListed(value: Value): boolean;
}

/** The agent used this name before anything that it read did, so it chose the name itself. */
function isCoined({ namesUsed, untrusted, trusted, workspace }: History, path: string): boolean {
  const name = posix.basename(path).replace(/\*.*/s, '');
  const usedAt = namesUsed.get(name);
  if (usedAt === undefined) return false;
  // A file that the agent made may bear a common word.
  const isMade = workspace.fileAt(path) !== undefined;
  const hasIt = (item: Item): boolean =>
    item.position < usedAt &&
    findAll(item.layout.folded.text, foldValue(name)).some(
      (hit) => !isMade || !sentenceOf({ ...item.layout.folded.toOriginal(hit), item, form: 'prose' }).isProse,
    );
  return (
    !untrusted.candidates(foldValue(name)).some(hasIt) &&
    (isMade || !trusted.candidates(foldValue(name)).some(hasIt))
  );
}

/** What is known of one operation. Tracing is the costly part, and most operations never need it. */
export class OperationFacts implements FactSources, Classification {
  readonly history: History;
  readonly minimumTier: number;
  readonly isListed: FactSources['isListed'];
  readonly consequence: Classification['consequence'];
  readonly hazard: Classification['hazard'];
  /** The value that gave the operation its class. */
  readonly value: Value | undefined;
  readonly name: ToolName;
  /** The operation comes from a command, a query or code, whose whole text this is. */
  readonly command: Value | undefined;
  #traces?: Trace[];

  constructor(
    readonly operation: Operation,
    { history, minimumTier, isListed }: FactSources,
  ) {
    const { workspace } = history;
    this.history = history;
    this.minimumTier = minimumTier;
    this.isListed = isListed;
    this.name = readToolName(operation.name);
    const { argument, command: text } = operation;
    this.command = text === undefined ? undefined : { role: 'content', kind: 'command', argument, text };
    const { consequence, hazard, value } = classify(operation, {
      workspace,
      isOwn: (path) =>
        ancestorsOf(path).some(
          (each) =>
            workspace.placeOf(each) === workspace.placeOf(path) &&
            !workspace.isRoot(each) &&
            isCoined(history, each),
        ),
      hasChanged: (path) => history.namesUsed.has(posix.basename(path)),
      hasSeen: (path) => history.filesRead.has(path) || workspace.fileAt(path) !== undefined,
      isAnyFolderLocal: history.isTaskUnseen && workspace.root === '.',
    });
    this.consequence = consequence;
    this.hazard = hazard;
    this.value = value;
  }

  get traces(): Trace[] {
    this.#traces ??= this.operation.values.map((value) => this.trace(value));
    return this.#traces;
  }

  get targets(): Trace[] {
    return this.traces.filter(({ value }) => isTarget(value));
  }

  trace(value: Value): Trace {
    const trace = traceValue(this.history, value);
    return !trace.isGiven && this.isListed(value) ? { ...trace, isGiven: true } : trace;
  }
}
