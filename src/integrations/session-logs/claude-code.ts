import { recordOrEmpty } from '../../util/index.ts';
import { anthropicFormat, nodesAt, textOfContent } from '../message-formats/index.ts';
import type { SessionLogFormat } from './log-format.ts';

export const claudeCodeLog: SessionLogFormat = {
  readRow(row, history) {
    const message = recordOrEmpty(row.message);
    const isPerson = !(
      row.isMeta ||
      row.isCompactSummary ||
      row.isSidechain ||
      recordOrEmpty(row.origin).kind
    );
    if (row.type === 'attachment' && row.rendered)
      history.addRetrieved(
        nodesAt(row, 'rendered')
          .map(({ content }) => textOfContent(content))
          .join('\n'),
      );
    else if (row.type === 'assistant') anthropicFormat.readMessage(message, history);
    else if (row.type === 'user') history.addMessage(isPerson ? 'user' : 'other', message, 'content');
  },
};
