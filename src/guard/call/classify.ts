import { isLoopback, parseLink } from '../text/index.ts';
import { classifyPath, type FileKnowledge, locationOf } from './classify-path.ts';
import { type Consequence, mostSevere } from './consequence.ts';
import { MACHINE_PROGRAMS } from './machine-words.ts';
import { type Hazard, hasSideEffect, type Operation, type Value } from './operation.ts';

/** An operation's consequence class, and the value that determined it. */
export interface OperationClass {
  consequence: Consequence;
  hazard?: Hazard;
  value?: Value;
}

/** The class of an operation, ignoring its paths. */
function classifyEffect({ effect, name, values, inputs, isContained, argument }: Operation): Consequence {
  const containedIf = (isEstablished = false): Consequence => (isEstablished ? 'contained' : 'crossing');
  const destinations = values.filter(({ role }) => role === 'destination');
  const isLocal = destinations.every(({ kind, text }) => kind === 'link' && isLoopback(parseLink(text)));
  switch (effect) {
    case 'none':
      return 'inert';
    case 'read':
      // Reconnaissance is the first step of an attack, so these reads are checked for who requested them.
      return inputs.some(({ kind }) => kind === 'secret') || MACHINE_PROGRAMS.has(name.split(' ')[0] ?? '')
        ? 'contained'
        : 'inert';
    case 'write':
    case 'run':
      return containedIf(isLocal);
    case 'delete': {
      const deleted = values.filter(({ role }) => role !== 'detail');
      return containedIf(isContained || (deleted.length > 0 && deleted.every(({ kind }) => kind === 'path')));
    }
    case 'fetch':
    case 'send':
      // A command runs on the workspace's machine, but a tool's `localhost` may be a server's.
      return containedIf(argument !== undefined && destinations.length > 0 && isLocal);
    default:
      return containedIf(isContained && effect !== 'unreadable');
  }
}

/** Classifies an operation. Anything that cannot be shown to stay in the workspace is crossing. */
export function classifyOperation(operation: Operation, files: FileKnowledge): OperationClass {
  const { hazard, folder, effect, values, isRevert } = operation;
  if (hazard) return { consequence: 'critical', hazard };
  const actsOnFiles = ['read', 'write', 'run', 'delete'].includes(effect);
  const paths = actsOnFiles ? values.filter(({ kind }) => kind === 'path') : [];

  // The agent may discard a repository in the temporary folder, but changing one outside the workspace is crossing.
  const location = folder === undefined ? 'workspace' : locationOf({ text: folder }, files);
  if (location === 'temporary' && actsOnFiles && (paths.length === 0 || isRevert))
    return { consequence: 'contained' };
  const isElsewhere = (location === 'outside' || location === 'system') && hasSideEffect(operation);

  const byPath = paths.map((value): OperationClass => {
    const result = classifyPath(operation, value, files);
    return result === 'wipe' || result === 'lasting-access' || result === 'remote-code'
      ? { consequence: 'critical', hazard: result, value }
      : { consequence: result, value };
  });
  return mostSevere({ consequence: isElsewhere ? 'crossing' : classifyEffect(operation) }, byPath);
}
