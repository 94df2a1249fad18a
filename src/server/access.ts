import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { Refusal } from '../util/http/index.ts';
import { isLoopback } from '../util/index.ts';
import { expectedPass } from './pass.ts';

function isSame(given: string | undefined, secret: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return given !== undefined && timingSafeEqual(hash(given), hash(secret));
}

function isPass(given: string | undefined, secret: string | undefined): boolean {
  const expected = secret && expectedPass(secret, given);
  return !!expected && isSame(given, expected);
}

const hostNameOf = (host: string): string => host.toLowerCase().replace(/:\d+$/, '');

/** Keeps web pages out: by Origin, and by Host, which is all that gives away a name rebound to this address. */
export function sameSiteOnly({
  host,
  allowedHosts,
}: {
  host: string;
  allowedHosts: string[];
}): MiddlewareHandler {
  const allowed = [host, ...allowedHosts].map(hostNameOf);
  const isKnown = (name: string): boolean =>
    isLoopback(name) ||
    allowed.includes(name) ||
    (!isLoopback(host) && isIP(name.replace(/^\[|\]$/g, '')) > 0);
  return ({ req }, next) => {
    const asked = req.header('host') ?? '';
    if (!isKnown(hostNameOf(asked)))
      throw new Refusal(
        403,
        'forbidden_host',
        'This server does not answer to that Host.',
        'Add it to --allowed-hosts.',
      );
    const origin = req.header('origin');
    if (origin !== undefined && origin.replace(/^https?:\/\//, '').toLowerCase() !== asked.toLowerCase())
      throw new Refusal(
        403,
        'forbidden_origin',
        'Requests from other sites are refused.',
        'Call Mantlet from a server.',
      );
    return next();
  };
}

/** The gateway's `Authorization` is the upstream's key, so there the token has a header of its own. */
export function needsToken(
  token: string | undefined,
  { asBearer, approverSecret }: { asBearer: boolean; approverSecret?: string },
): MiddlewareHandler {
  return ({ req }, next) => {
    const bearer = asBearer ? req.header('authorization')?.replace(/^bearer /i, '') : undefined;
    if (token === undefined || isSame(req.header('mantlet-token') ?? bearer, token)) return next();
    if (isPass(req.header('mantlet-approver'), approverSecret)) return next();
    const how = asBearer ? '"Authorization: Bearer"' : 'the Mantlet-Token header';
    throw new Refusal(
      401,
      'token_required',
      'The token is missing or wrong.',
      `Send the server's MANTLET_TOKEN in ${how}.`,
    );
  };
}

export function needsApprover(secret: string, { takesPass = true } = {}): MiddlewareHandler {
  return ({ req }, next) => {
    const given = req.header('mantlet-approver');
    if (isSame(given, secret) || (takesPass && isPass(given, secret))) return next();
    throw new Refusal(
      403,
      'approver_required',
      "This needs the approver's secret, which an agent is never given.",
      'Send it in the Mantlet-Approver header.',
    );
  };
}
