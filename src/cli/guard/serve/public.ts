import { createPublicApp, listenOn } from '../../../server/index.ts';
import { distinct, MantletError, plural } from '../../../util/index.ts';
import { openRegistryReader } from '../../audit/open-registry-reader.ts';
import { findAuditId } from '../../audit/stored-audits.ts';
import { log } from '../../terminal.ts';
import type { ServeContext, ServeFlags, Serving } from './config.ts';

export async function servePublic(flags: ServeFlags, context: ServeContext): Promise<Serving> {
  const { settings } = context;
  if (flags.upstream !== undefined)
    throw new MantletError('A public server has no gateway.', { hint: 'Leave out --public or --upstream.' });
  const registry = await openRegistryReader(flags, context);
  const ids = await Promise.all((flags.publish ?? []).map((name) => findAuditId(context.store, name)));
  // An id starts with its time, so this puts the newest first.
  const published = distinct(ids).sort().reverse();
  const app = createPublicApp({ ...context, registry, published, log }, settings);
  const { url, close } = await listenOn(app, settings);
  const shown = [
    ...(registry ? ["the registry's agents"] : []),
    ...(published.length > 0 ? [plural(published.length, 'local audit')] : []),
  ].join(' and ');
  const banner = shown
    ? `Mantlet is showing ${shown} on ${url}, to anyone who can reach it.`
    : `Mantlet is listening on ${url}, with nothing to show. Give --rpc-url and --registry, or --publish RUN.`;
  return { url, close, banner: [banner] };
}
