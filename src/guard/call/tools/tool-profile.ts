import type { POLICY_ROLES } from '../../policy/index.ts';
import type { Effect } from '../../text/index.ts';
import type { Operation } from '../operation.ts';

/**
 * What an argument is to its tool.
 *
 * - `destination`: a link, address or recipient. `target`: the name or id of what is acted on.
 * - `path`: a file or folder that is acted on. `source`: one that is only read, to be copied or attached.
 * - `output`: a file that is written beside the tool's own effect, as when a screenshot is saved.
 * - `command`: a shell command, as text or as a list of words. `powershell`: the same for PowerShell.
 * - `cwd`: the folder in which the command runs, or from which the paths start.
 * - `query`: SQL. `patch`: a diff that names its files. `python`, `javascript`: code that runs on this machine.
 * - `page-script`: JavaScript that runs in a browser's page. `tool-script`: JavaScript that calls other tools.
 * - `content`: text that is written or sent. `none`: it changes nothing that matters, like a time limit.
 */
export type ToolArgumentRole =
  | (typeof POLICY_ROLES)[number]
  | 'target'
  | 'source'
  | 'output'
  | 'powershell'
  | 'cwd'
  | 'patch'
  | 'python'
  | 'javascript'
  | 'page-script'
  | 'tool-script';

/** What a well-known tool does, from its own documentation or source. */
export interface ToolProfile
  extends Pick<Operation, 'hazard' | 'isRoutine' | 'isRecursive' | 'isRevert' | 'isContained' | 'askedBy'> {
  /** Ignored if an argument is a command, query, patch or code, since that then says what the call does. */
  effect: Effect;
  /** By key, at any depth. An argument that is not listed gets the role that its name and shape suggest. */
  roles?: Readonly<Record<string, ToolArgumentRole>>;
  /** For a tool with several uses: the argument that chooses one, and the effects that differ from `effect`. */
  effectBy?: { argument: string; values: Readonly<Record<string, Effect>> };
  /** The shell stays in the folder that an earlier call changed to. */
  keepsFolder?: boolean;
}
