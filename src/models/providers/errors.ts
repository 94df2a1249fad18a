import { abbreviate, isRecord, messageOf, parseJson, recordOrEmpty } from '../../util/index.ts';
import { hideLikelySecrets } from '../../util/secrets/index.ts';
import { ModelError } from '../chat.ts';
import type { ApiKey } from './api-keys.ts';
import { retryAfterOf } from './retry.ts';

/** The fields of the AI SDK's `APICallError`, or the `code` of a network error. */
interface SdkError {
  statusCode?: number;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  code?: string;
}

/** The error in a response's body. */
interface BodyError {
  message?: string;
  /** Its code and type. */
  names: string[];
  status?: number;
  isFiltered: boolean;
}

const isString = (value: unknown) => typeof value === 'string';

const STATUS_OF_NAME = new Map([
  ['rate_limit_exceeded', 429],
  ['rate_limit_error', 429],
  ['server_error', 500],
  ['overloaded_error', 529],
]);
const FILTER_NAMES = ['content_filter', 'content_policy_violation', 'data_inspection_failed'];
/** For providers that give a filtered request no code of its own. */
const FILTER_MESSAGE =
  /flagged as potentially violating|blocked by content filtering|Content Exists Risk|prompt injection patterns detected/i;

/** Most servers send `{error: {message}}`. Others put that in a list, give `error` as text, or have no `error`. */
function parseBodyError(body = ''): BodyError | undefined {
  const parsed = parseJson(body);
  const [top] = parsed.ok ? [parsed.value].flat() : [];
  if (!isRecord(top)) return undefined;
  const error = isRecord(top.error) ? top.error : top;
  const message = [error.message, error.error, error.detail].find(isString);
  if (message === undefined && error === top) return undefined;
  const metadata = recordOrEmpty(error.metadata);
  const names = [error.code, error.type, metadata.error_type].filter(isString);
  const statuses = [Number(error.code), ...names.map((name) => STATUS_OF_NAME.get(name) ?? 0)];
  const isFiltered = 'flagged_input' in metadata || names.some((name) => FILTER_NAMES.includes(name));
  return { message, names, isFiltered, status: statuses.find((status) => status >= 400 && status < 600) };
}

/** OpenAI serves some models, and tool calls for some others, only through its Responses API. Its error says so. */
export function needsResponsesApi(error: unknown): boolean {
  const { statusCode = 0, responseBody } = error as SdkError;
  const message = parseBodyError(responseBody)?.message ?? '';
  return [400, 404].includes(statusCode) && /v1\/responses|Responses API|not a chat model/i.test(message);
}

/** A proxy gave up waiting for the model. 524 is Cloudflare's status for that. */
export const isProxyTimeout = (error: unknown): boolean =>
  [504, 524].includes((error as SdkError).statusCode ?? 0);

function hintFor(status: number, names: string[], keyHint: string): string | undefined {
  if (status === 401 || names.includes('invalid_api_key')) return keyHint;
  if (status === 402 || names.includes('insufficient_quota')) return "Check the account's credit.";
  if (status === 404) return "Check the model's name and the server's address.";
  if (status >= 300 && status < 400)
    return 'A redirect is not followed, so give the address that it leads to.';
  return undefined;
}

export function toModelError(id: string, error: unknown, { apiKey, keyHint }: ApiKey): ModelError {
  const { statusCode, responseHeaders = {}, responseBody, code } = error as SdkError;
  const bodyError = parseBodyError(responseBody);
  const reason = bodyError?.message || messageOf(error) || (code ?? 'no reason given');
  // Servers quote the request in their errors.
  const withoutKey = apiKey === '' ? reason : reason.replaceAll(apiKey, '[key]');
  const detail = abbreviate(hideLikelySecrets(withoutKey), 200);
  if (statusCode === undefined)
    return new ModelError(`${id} gave no reply: ${detail}`, { isOutage: true, isRetryable: true });

  // A router that has already sent 200 can only put the real status in the body. The SDK reports some of those as 400.
  const status = statusCode === 200 || statusCode === 400 ? (bodyError?.status ?? statusCode) : statusCode;
  const message = `${id} answered ${status}: ${detail}`;
  if (bodyError?.isFiltered || FILTER_MESSAGE.test(reason))
    return new ModelError(message, { isFiltered: true });
  const hint = hintFor(status, bodyError?.names ?? [], keyHint);
  if (hint)
    return new ModelError(`${message.replace(/\.$/, '')}. ${hint}`, { isOutage: true, isRefusal: true });
  const shouldRetry = responseHeaders['x-should-retry'];
  return new ModelError(message, {
    // These three are about one request, such as a prompt that is too long.
    isOutage: ![400, 413, 422].includes(status),
    isRetryable: shouldRetry ? shouldRetry === 'true' : [408, 409, 429].includes(status) || status >= 500,
    retryAfter: retryAfterOf(responseHeaders),
  });
}
