import { copilot } from './copilot.ts';
import { gemini } from './gemini.ts';
import { openCode } from './opencode.ts';

export const CLIENTS = [gemini, copilot, openCode];
