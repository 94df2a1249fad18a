import { recordOrEmpty } from '../../util/index.ts';
import { responsesFormat } from '../message-formats/index.ts';
import type { SessionLogFormat } from './log-format.ts';

export const codexLog: SessionLogFormat = {
  readRow(row, history) {
    if (row.type === 'response_item') responsesFormat.readItems([recordOrEmpty(row.payload)], history);
  },
};
