import { dirname, join } from 'node:path';
import { workspaceAround } from './project-folder.ts';
import type { HookEvent } from './protocol.ts';
import { SessionFiles } from './session-files.ts';

/** The folder in which each session was last started or resumed. It decides the workspace and the project's policy. */
export class StartFolders {
  /** Stands for a workspace that is not known. No call may write here, so every write is outside it. */
  private readonly unknown: string;
  private readonly folders: SessionFiles;
  /** On a full disk, the name of an empty file can still confirm a session's workspace. */
  private readonly marks: SessionFiles;

  constructor(home: string) {
    this.unknown = join(home, 'start-folders');
    this.folders = new SessionFiles(this.unknown, 'session');
    this.marks = new SessionFiles(home, 'start-folder');
  }

  /** Undefined if the session's start was not seen. */
  of(key: string, { step, cwd, workspace = cwd }: HookEvent): string | undefined {
    if (step.kind !== 'start' || !workspace) return this.folders.read(key);
    this.set(key, workspace);
    return workspace;
  }

  set(key: string, folder: string): void {
    if (this.folders.write(key, folder)) return;
    this.marks.write(key);
    this.marks.write(`${key} ${workspaceAround(folder)}`);
  }

  /** For when the store cannot say. The current folder stands in, unless the marks show that the shell has moved. */
  withoutStore(key: string, event: HookEvent): string | undefined {
    const { step, cwd, workspace } = event;
    const known = this.of(key, event) ?? workspace;
    if (known || !cwd) return known;
    if (this.marks.has(key))
      return foldersFrom(cwd).find((folder) => this.marks.has(`${key} ${folder}`)) ?? this.unknown;
    // Some clients send no event at the start.
    if (step.kind === 'prompt') this.set(key, cwd);
    return cwd;
  }

  workspaceOf(folder: string): string {
    return folder === this.unknown ? folder : workspaceAround(folder);
  }

  deleteExpired(): void {
    this.folders.deleteExpired();
    this.marks.deleteExpired();
  }
}

function foldersFrom(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersFrom(dirname(folder))];
}
