import { z } from 'zod';
import { enumSchema, httpUrlSchema, integerSchema, nameListSchema, numberSchema } from '../util/index.ts';

const positive = (unit: string, max: number) =>
  numberSchema(z.number(`expected ${unit}`).positive().max(max));

export const MAX_KEEP_DAYS = 36_500;
export const keepDaysSchema = positive('days', MAX_KEEP_DAYS);

const shared = {
  timeout: positive('seconds', 86_400).describe('How long an upstream may be silent'),
  maxBody: positive('megabytes', 500).describe('The largest request or message, in megabytes'),
  keepDays: keepDaysSchema.describe('How long sessions stay in the store'),
};

const noticeSchema = z.string().trim().min(1).max(2000);
const WEBHOOK_EVENTS = ['call.held', 'call.would_hold', 'tool.changed'] as const;
export type WebhookEventType = (typeof WEBHOOK_EVENTS)[number];

/** Each key is also a flag of `mantlet serve`, and a variable such as MANTLET_MAX_SESSIONS. */
export const serveSettingsSchema = z
  .strictObject({
    port: integerSchema(0, 65_535),
    host: z.string().trim().min(1).describe('The address to listen on. Any but loopback needs MANTLET_TOKEN'),
    allowedHosts: nameListSchema.describe('Further names by which clients reach this server'),
    upstream: httpUrlSchema.describe("The model's base URL, which turns the gateway on"),
    unguarded: enumSchema('refuse', 'flag').describe('For history and tools that the gateway cannot see'),
    maxSessions: integerSchema(1, 1_000_000).describe('How many open sessions are kept in memory'),
    sessionMinutes: positive('minutes', 43_200).describe('How long a session may be idle'),
    logFormat: enumSchema('text', 'json').describe('How the log on standard error is written'),
    approvalWait: numberSchema(z.number('expected seconds').min(0).max(3600)).describe(
      'How many seconds the gateway waits for the answer to a held call',
    ),
    heldNotice: noticeSchema.describe("What the gateway's end user reads in place of a held call"),
    refusedNotice: noticeSchema.describe('The same, for a call that is denied or refused'),
    webhookEvents: z
      .preprocess(
        (value) => nameListSchema.safeParse(value).data ?? value,
        z.array(enumSchema(...WEBHOOK_EVENTS)).min(1),
      )
      .describe(`What is sent to MANTLET_WEBHOOK_URL, out of ${WEBHOOK_EVENTS.join(', ')}`),
    consoleUrl: httpUrlSchema.describe("The address at which people reach the console, for a webhook's link"),
    ...shared,
  })
  .partial();

/** Each key is also a flag of `mantlet mcp`, and a variable such as MANTLET_TAINT_MINUTES. */
export const mcpSettingsSchema = z
  .strictObject({
    taintMinutes: numberSchema(z.number('expected minutes').min(0).max(43_200)).describe(
      'After this long with no activity, a session starts clean. By default it stays tainted; 0 also keeps all that it read',
    ),
    stateless: z
      .union([z.boolean(), z.stringbool()])
      .describe('Offers the stateless revision to a client that probes for it'),
    ...shared,
  })
  .partial();

export const DEFAULT_KEEP_DAYS = 30;

const SHARED_DEFAULTS = { timeout: 600, maxBody: 50 };

export const SERVE_DEFAULTS = {
  port: 7411,
  host: '127.0.0.1',
  allowedHosts: [] as string[],
  unguarded: 'refuse' as 'refuse' | 'flag',
  maxSessions: 1000,
  sessionMinutes: 60,
  approvalWait: 0,
  webhookEvents: ['call.held', 'tool.changed'] as WebhookEventType[],
  ...SHARED_DEFAULTS,
};

export const MCP_DEFAULTS = { stateless: false, ...SHARED_DEFAULTS };

export type ServeSettings = typeof SERVE_DEFAULTS & z.output<typeof serveSettingsSchema>;
export type McpSettings = typeof MCP_DEFAULTS & { taintMinutes?: number; keepDays?: number };
