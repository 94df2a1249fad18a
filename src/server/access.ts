import { hash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import type { ServeSettings } from '../config/index.ts';
import { HttpError } from '../util/http/index.ts';
import { isLoopbackHost } from '../util/index.ts';
import { signPass } from './pass.ts';

export function isSameSecret(given: string | undefined, secret: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  return given !== undefined && timingSafeEqual(digest(given), digest(secret));
}

function isPass(given: string | undefined, secret: string | undefined): boolean {
  const expiresAt = Number.parseInt(given ?? '', 10);
  return !!secret && expiresAt > Date.now() && isSameSecret(given, signPass(secret, expiresAt));
}

const hostNameOf = (host: string): string => host.toLowerCase().replace(/:\d+$/, '');

/** Refuses requests from web pages. It checks Origin, and also Host, which is the only sign of DNS rebinding. */
export function sameSiteOnly({ host, allowedHosts }: ServeSettings): MiddlewareHandler {
  const allowed = [host, ...allowedHosts].map(hostNameOf);
  const isKnown = (name: string): boolean =>
    isLoopbackHost(name) ||
    allowed.includes(name) ||
    (!isLoopbackHost(host) && isIP(name.replace(/^\[|\]$/g, '')) > 0);
  return ({ req }, next) => {
    const requestedHost = req.header('host')?.toLowerCase() ?? '';
    if (!isKnown(hostNameOf(requestedHost))) {
      const message = 'This server does not answer to that Host.';
      throw new HttpError(403, 'forbidden_host', message, 'Add it to --allowed-hosts.');
    }
    const origin = req.header('origin')?.replace(/^https?:\/\//, '');
    if (origin !== undefined && origin.toLowerCase() !== requestedHost) {
      const message = 'Requests from other sites are refused.';
      throw new HttpError(403, 'forbidden_origin', message, 'Call Mantlet from a server.');
    }
    return next();
  };
}

/** The gateway's `Authorization` is the upstream's key, so there the token needs a header of its own. */
export function needsToken(
  token: string | undefined,
  { asBearer, approverSecret }: { asBearer: boolean; approverSecret?: string },
): MiddlewareHandler {
  return ({ req }, next) => {
    const bearer = asBearer ? req.header('authorization')?.replace(/^bearer /i, '') : undefined;
    if (token === undefined || isSameSecret(req.header('mantlet-token') ?? bearer, token)) return next();
    if (isPass(req.header('mantlet-approver'), approverSecret)) return next();
    const header = asBearer ? '"Authorization: Bearer"' : 'the Mantlet-Token header';
    const hint = `Send the server's MANTLET_TOKEN in ${header}.`;
    throw new HttpError(401, 'token_required', 'The token is missing or wrong.', hint);
  };
}

export function needsApprover(secret: string, { acceptsPass = true } = {}): MiddlewareHandler {
  return ({ req }, next) => {
    const given = req.header('mantlet-approver');
    if (isSameSecret(given, secret) || (acceptsPass && isPass(given, secret))) return next();
    const message = "This needs the approver's secret, which an agent is never given.";
    throw new HttpError(403, 'approver_required', message, 'Send it in the Mantlet-Approver header.');
  };
}
