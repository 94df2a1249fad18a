import { randomUUID } from 'node:crypto';
import type { Mode } from '../guard/index.ts';

export const CHANNELS = ['api', 'gateway', 'mcp', 'hook'] as const;
export type Channel = (typeof CHANNELS)[number];

/** What is known of a session when it starts. Times are in milliseconds since 1970. */
export interface SessionHeader {
  id: string;
  channel: Channel;
  name?: string;
  task: 'seen' | 'unseen';
  /** The folder that the agent works in. */
  workspace?: string;
  startedAt: number;
  /** The taint marker of its name, if a later session can have the same name. */
  mark?: string;
}

export interface SessionRecord extends SessionHeader {
  mode: Mode;
  activeAt: number;
  /** How long it must be kept, if the user set that for its process. */
  keepDays?: number;
}

type HeaderOptions = Pick<SessionHeader, 'channel'> & Partial<SessionHeader>;

export function newSessionHeader({ task = 'seen', ...given }: HeaderOptions): SessionHeader {
  return { id: randomUUID(), ...given, task, startedAt: Date.now() };
}
