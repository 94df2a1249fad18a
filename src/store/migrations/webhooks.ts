/** SQLite format 8 and PostgreSQL format 4. `key` and `integer` are the engine's column types. */
export const webhookTables = (key: string, integer: string): string[] => [
  `CREATE TABLE webhooks (key ${key} PRIMARY KEY, id TEXT NOT NULL, created_at ${integer}, attempts ${integer},
    due_at BIGINT, body TEXT NOT NULL)`,
  'CREATE INDEX webhooks_by_due ON webhooks (due_at) WHERE due_at IS NOT NULL',
  `CREATE TABLE webhook_cursor (id ${integer} PRIMARY KEY, position ${integer})`,
  'CREATE INDEX approvals_by_expiry ON approvals (expires_at)',
];
