export { type Experiment, experimentSchema } from './experiment.ts';
export { CONFIG_FILE, configNames, findConfig } from './find-config.ts';
export { loadConfig, loadPolicy, versionSchema } from './load-config.ts';
export {
  DEFAULT_KEEP_DAYS,
  keepDaysSchema,
  MCP_DEFAULTS,
  type McpSettings,
  MOST_KEEP_DAYS,
  mcpSettingsSchema,
  SERVE_DEFAULTS,
  type ServeSettings,
  serveSettingsSchema,
} from './server-settings.ts';
