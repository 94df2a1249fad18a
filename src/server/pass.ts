import { createHmac } from 'node:crypto';

const PASS_LIFETIME_MS = 24 * 3_600_000;

/** A pass is a signed token that replaces the approver's secret for a day, so that no browser or link holds the secret. */
export function signPass(secret: string, expiresAt = Date.now() + PASS_LIFETIME_MS): string {
  return `${expiresAt}.${createHmac('sha256', secret).update(`console pass ${expiresAt}`).digest('base64url')}`;
}

/** A browser cannot open the address that means all interfaces. */
export const browserUrl = (server: string): string =>
  server.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//[::1]:').replace(/\/$/, '');

/** Whoever has this link can approve calls for a day. */
export const consoleLink = (server: string, secret: string): string =>
  `${browserUrl(server)}/#pass=${signPass(secret)}`;
