export { BodyTooLargeError, IdleTimeoutError, limitBody, readResponseBody, sendRequest } from './client.ts';
export { Refusal } from './http-error.ts';
export { readBody } from './request-body.ts';
