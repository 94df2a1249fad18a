import { type HistoryItem, type JsonNode, MessageHistory } from '../message-formats/index.ts';

/** How a coding agent logs a session: one JSON row on each line. Each row is read by itself, so a log can be followed. */
export interface SessionLogFormat {
  /** Adds what the row gave the model, or what the model did. Only a person's own words have the source `user`. */
  readRow(row: JsonNode, history: MessageHistory): void;
}

/** A log has fields of its own, such as timestamps, which no model saw. */
class LogHistory extends MessageHistory {
  override addFields(): void {}
}

/** A row of an unexpected shape is read as untrusted content, since the model may have seen it. */
export function readLogRow(format: SessionLogFormat, row: JsonNode): HistoryItem[] {
  const history = new LogHistory();
  try {
    format.readRow(row, history);
  } catch {
    history.addRetrieved(row);
  }
  return history.items;
}
