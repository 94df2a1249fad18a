// Finds and loads mantlet.yaml, and holds the schemas of its settings.

export { configVersionSchema, type Experiment, experimentSchema } from './experiment.ts';
export { CONFIG_FILE, findConfig, listConfigFiles } from './find-config.ts';
export { defaultPolicy, loadConfig, loadPolicy } from './load-config.ts';
export {
  DEFAULT_KEEP_DAYS,
  keepDaysSchema,
  MAX_KEEP_DAYS,
  MCP_DEFAULTS,
  type McpSettings,
  mcpSettingsSchema,
  SERVE_DEFAULTS,
  type ServeSettings,
  serveSettingsSchema,
  type WebhookEventType,
} from './server-settings.ts';
