/** What a hook session remembers beside the guard's own state. These names are stored. */
interface NoteValues {
  /** By file: how many bytes of a client's log have been read. */
  logOffset: number;
  /** By call id: the tool. */
  toolOfCall: string;
  /** By call id: a hook has given its result, or the call was held, so the log adds nothing. */
  isAnswered: boolean;
  /** By digest: a hook has given this text. */
  isRead: boolean;
  /** By digest: a prompt that an agent wrote for a sub-agent, or for its own later turn. */
  agentPrompt: string;
  /** By call id: the approval of a call that the client's dialog is asking about, or '' once that is settled. */
  askedApproval: string;
  /** By call id: the digest of a call that has spent its approval, or '' once it has run. */
  approvedCall: string;
}

type Kind = keyof NoteValues;
export type SessionNote = [kind: Kind, key: string, value: NoteValues[Kind]];

/** Maps whose changes are stored with each step, so that they outlive the process. */
export class SessionNotes {
  private readonly maps = new Map<Kind, Map<string, unknown>>();
  private readonly unsaved: SessionNote[] = [];

  all<Name extends Kind>(kind: Name): Map<string, NoteValues[Name]> {
    if (!this.maps.has(kind)) this.maps.set(kind, new Map());
    return this.maps.get(kind) as Map<string, NoteValues[Name]>;
  }

  get<Name extends Kind>(kind: Name, key: string): NoteValues[Name] | undefined {
    return this.all(kind).get(key);
  }

  set<Name extends Kind>(kind: Name, key: string, value: NoteValues[Name]): void {
    if (this.get(kind, key) === value) return;
    this.all(kind).set(key, value);
    this.unsaved.push([kind, key, value]);
  }

  takeUnsaved(): SessionNote[] {
    return this.unsaved.splice(0);
  }

  apply(notes: SessionNote[]): void {
    for (const [kind, key, value] of notes) this.all(kind).set(key, value);
  }
}
