import { isLoopback, MantletError } from '../util/index.ts';
import { createApp, type ServerOptions } from './app.ts';
import { type Listening, listenOn } from './listen-on.ts';

export async function listen(options: ServerOptions): Promise<Listening> {
  const { settings, token, approverSecret } = options;
  const { host } = settings;
  if (token === undefined && !isLoopback(host)) {
    throw new MantletError(`Listening on ${host} needs a token.`, {
      hint: 'Set MANTLET_TOKEN, for one to the output of: openssl rand -hex 32',
    });
  }
  if (token === approverSecret) {
    throw new MantletError("MANTLET_TOKEN is the same as the approver's secret.", {
      hint: 'Agents are given the token, so the two must differ.',
    });
  }
  return listenOn(createApp(options), settings);
}
