// The HTTP client, and what Mantlet's servers share.

export { BodyTooLargeError, IdleTimeoutError, limitBody, readResponseBody, sendRequest } from './client.ts';
export { decompressBody } from './decompress.ts';
export { HttpError } from './http-error.ts';
export { readRequestBody, readRequestChunks, setDecompressedBody } from './request-body.ts';
