import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { createTestClient, http, publicActions, toHex, walletActions } from 'viem';
import { mnemonicToAccount } from 'viem/accounts';
import { onTestFinished } from 'vitest';
import { compileContract } from '../../../scripts/compile-contract.mjs';
import {
  connectToNode,
  DEFAULT_TERMS,
  Registry,
  rememberRegistry,
} from '../../../src/audit/registry/index.ts';
import { startAnvil } from '../../../src/audit/registry/local-chain.ts';
import { runMantlet, startMantlet } from '../../support/mantlet.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { ENGINE_ENV } from './containers.ts';
import { serveOnLoopback } from './servers.ts';

export const artifact = compileContract('contracts/AgentRegistry.sol');

export const account = (addressIndex) => mnemonicToAccount(`${'test '.repeat(11)}junk`, { addressIndex });
export const keyOf = (index) => toHex(account(index).getHdKey().privateKey);

export const clientFor = (url) =>
  createTestClient({
    mode: 'anvil',
    transport: http(url, { retryCount: 0, batch: true }),
    cacheTime: 0,
    pollingInterval: 10,
  })
    .extend(publicActions)
    .extend(walletActions);

/** The program itself, since its npm wrapper exits 0 on a failure. */
export async function cast(...args) {
  const build = `@foundry-rs/cast-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  return (
    await promisify(execFile)(createRequire(import.meta.url).resolve(`${build}/bin/cast`), args)
  ).stdout.trim();
}

async function deployInProcess(url, cwd) {
  const [operator, arbiter] = [account(0).address, account(2).address];
  const terms = { ...DEFAULT_TERMS, treasury: operator };
  const registry = await Registry.deploy(await connectToNode(url), account(0), { terms, operator, arbiter });
  await rememberRegistry(join(cwd, '.mantlet'), registry);
  return registry.address;
}

/** Starts a chain with a registry, and a folder to run commands in. With `deploy` flags, the command line deploys it. */
export async function localChain({ deploy, files = {} } = {}) {
  const { url, stop } = await startAnvil(0);
  onTestFinished(stop);
  const cwd = scratchFolder(files);
  const options = (env) => ({ cwd, env: { ...ENGINE_ENV, MANTLET_RPC_URL: url, ...env } });
  const run = (command, env?) => runMantlet(command, options(env));
  const address = deploy
    ? (await run(['chain', 'deploy', '--json', ...deploy])).json().registry
    : await deployInProcess(url, cwd);
  const client = clientFor(url);
  const contract = { abi: artifact.abi, address };
  return {
    url,
    cwd,
    address,
    client,
    run,
    read: (functionName, ...args) => client.readContract({ ...contract, functionName, args }),
    events: (eventName) => client.getContractEvents({ ...contract, eventName, fromBlock: 0n }),
    async stake(name, manifestUrl, from = 1) {
      const call = {
        ...contract,
        functionName: 'stake',
        args: [name, manifestUrl],
        value: 101n * 10n ** 16n,
      };
      await client.waitForTransactionReceipt({
        hash: await client.writeContract({ ...call, chain: null, account: account(from) }),
      });
    },
    listen(flags = [], env?) {
      const listener = startMantlet(
        ['chain', 'listen', '--json', '--poll', '0.05', '--retry-delay', '0.05', ...flags],
        options(env),
      );
      onTestFinished(() => listener.child.kill('SIGKILL') && listener.ended);
      let output = '';
      listener.child.stdout.on('data', (chunk) => (output += chunk));
      const events = () =>
        output
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line));
      return {
        ...listener,
        events,
        count: (stage) => events().filter((each) => each.stage === stage).length,
      };
    },
  };
}

/** A proxy for a node. `intercept` may return a `status`, an `error` or a `result`, whether or not it calls `forward`. */
export async function rpcProxy(url, intercept) {
  const { origin } = await serveOnLoopback(async (request, response) => {
    const body = await text(request);
    const call = JSON.parse(body);
    const forward = async () =>
      (await fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body })).text();
    const { status = 200, ...answer } = (await intercept(call, forward)) ?? {};
    response.writeHead(status, { 'content-type': 'application/json' });
    if (answer.error || answer.result)
      response.end(JSON.stringify({ jsonrpc: '2.0', id: call.id, ...answer }));
    else response.end(status === 200 ? await forward().catch(() => '') : '');
  });
  return origin;
}

export const LOCAL = ['--allow-private-sources'];
export const runsOf = async (chain) => (await chain.run('runs --json')).stdout.split('\n').filter(Boolean);
export const operatorNonce = ({ client }) => client.getTransactionCount(account(0));
