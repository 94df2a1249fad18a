import { isRecord } from '../../../util/index.ts';
import { type Node, tableOf } from '../index.ts';
import { type FieldKind, joinTables } from './fields.ts';
import { kindOfModels } from '../../gateway/kinds/models.ts';
import { SETTINGS } from './harmless-settings.ts';

const fieldsOf = (value: unknown): Node => (isRecord(value) ? value : {});

/** OpenRouter's. A file that `file-parser` reads is an attachment, which taints by itself. */
const PLUGINS = tableOf<FieldKind>({
  harmless:
    'response-healing context-compression file-parser moderation auto-router auto-beta-router pareto-router',
  'provider-tool': 'web web-fetch fusion',
});

function kindOfPlugins(plugins: unknown): FieldKind {
  const kinds = [plugins]
    .flat()
    .map(fieldsOf)
    .map(({ id, enabled }) => (enabled === false ? 'harmless' : PLUGINS.get(String(id))));
  if (kinds.includes('provider-tool')) return 'provider-tool';
  return kinds.includes(undefined) ? 'unread' : 'harmless';
}

/** An entry may replace any field of the request, and no reader looks at it. */
function kindOfFallbacks(fallbacks: unknown): FieldKind {
  const kind = kindOfModels(fallbacks);
  const names = [fallbacks].flat().flatMap((each) => Object.keys(fieldsOf(each)));
  return kind === 'harmless' && names.some((name) => name !== 'model' && !SETTINGS.has(name))
    ? 'unread'
    : kind;
}

/** Servers that speak several formats take their own fields in each, so the routes share this table. */
const ANY_ROUTE = joinTables(
  SETTINGS,
  tableOf<FieldKind>({
    read: 'tools',
    nested: 'extra_body google chat_template_kwargs',
    documents: 'documents',
    unread: 'files file_ids attachments search_options search_settings',
    'provider-tool': `web_search_options mcp_servers container data_sources dataSources connectors vector_store_ids
      enable_search enable_web_search enable_code_interpreter compound_custom search_mode search_domain_filter
      search_recency_filter enable_search_classifier`,
    'provider-history': 'previous_response_id conversation cached_content',
    'provider-prompt': 'preset prompt_id',
  }),
  {
    // Perplexity's models search unless they are told not to.
    model: (name, request) =>
      request.disable_search === true && /^sonar[\w-]*$/.test(String(name)) ? 'harmless' : kindOfModels(name),
    models: kindOfModels,
    fallbacks: kindOfFallbacks,
    plugins: kindOfPlugins,
    search_parameters: (value) => (fieldsOf(value).mode === 'off' ? 'harmless' : 'provider-tool'),
    multi_agent: (value) => (fieldsOf(value).enabled === false ? 'harmless' : 'provider-tool'),
    thread: (value) => (fieldsOf(value).type === 'create' ? 'harmless' : 'provider-history'),
    // The token stands for a part of the turn that only the provider can read.
    resumption: (value) => (fieldsOf(value).token ? 'unread' : 'harmless'),
  },
);

export const REQUEST_FIELDS = {
  chat: joinTables(ANY_ROUTE, tableOf<FieldKind>({ read: 'messages functions', documents: 'prompt' })),
  messages: joinTables(ANY_ROUTE, tableOf<FieldKind>({ read: 'messages system' })),
  responses: joinTables(
    ANY_ROUTE,
    tableOf<FieldKind>({
      read: 'input instructions previous_response_id background',
      'provider-prompt': 'prompt',
    }),
  ),
};
