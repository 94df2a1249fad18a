export { readResponseBody, sendRequest } from './client.ts';
export { readBody } from './read-body.ts';
export { Refusal } from './refusal.ts';
