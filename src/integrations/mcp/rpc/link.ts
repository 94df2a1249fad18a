import type { Node } from '../../message-formats/index.ts';

/** The way to one server. */
export interface Link {
  send(message: Node): void;
  /** Resolves when nothing of the server is left running. */
  close(): Promise<void>;
}
