import { exportTranscript, type JournalStore } from '../../sessions/index.ts';
import { MantletError } from '../../util/index.ts';
import { parseTranscript, type Transcript } from './parse-transcript.ts';

/** Reads the newest stored sessions as `replay` would read their export. One that it cannot read goes to `skip`. */
export async function* storedTranscripts(
  journal: JournalStore,
  skip: (problem: string) => void,
  limit?: number,
): AsyncGenerator<Transcript> {
  for (const session of await journal.sessions({ limit })) {
    const exported = await exportTranscript(journal, session);
    try {
      yield parseTranscript(exported, `session ${session.id}`);
    } catch (error) {
      if (!(error instanceof MantletError)) throw error;
      skip(error.message);
    }
  }
}
