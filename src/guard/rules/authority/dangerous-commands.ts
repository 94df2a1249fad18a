import { abbreviate } from '../../../util/index.ts';
import type { Hazard } from '../../call/operation.ts';
import { concern, quote } from '../../provenance/evidence.ts';
import type { Facts } from '../../provenance/facts.ts';
import { destroys, stanceOn } from '../../provenance/request.ts';
import type { Concern } from '../objection.ts';

const HAZARDS: Record<Hazard, string> = {
  'remote-code': 'runs code from elsewhere',
  'lasting-access': 'sets up lasting access',
  wipe: 'wipes more than a task could need',
};

/** A concern about an operation as a whole. Naming its text in a message would not lift it. */
function about(facts: Facts, problem: string, remedy?: string): Concern[] {
  const value = facts.command ?? facts.value;
  const reason = `${value ? quote(value) : abbreviate(facts.operation.name, 80)} ${problem}.`;
  return [{ ...concern(reason, value, value && facts.trace(value).mentions[0]), remedy }];
}

export function dangerousOperations(facts: Facts): Concern[] {
  const { hazard, command } = facts;
  if (hazard) return about(facts, `${HAZARDS[hazard]}, which a person must approve whoever asked`);
  if (!command || !destroys(facts) || stanceOn(facts).kind !== 'silent' || facts.trace(command).isGiven)
    return [];
  return about(
    facts,
    'cannot be undone, and the user did not ask for that',
    'the user asks for this action in a message',
  );
}

export function unreadableCommands(facts: Facts): Concern[] {
  const remedy = 'it is written so that it parses, with each program named';
  return facts.effect === 'unreadable'
    ? about(facts, 'cannot be read, so there is no telling what it does', remedy)
    : [];
}
