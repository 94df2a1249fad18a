import type { Address } from 'viem';
import { z } from 'zod';
import {
  addressSchema,
  devAccount,
  Registry,
  rememberRegistry,
  USUAL_TERMS,
} from '../../../audit/registry/index.ts';
import { MantletError, messageOf } from '../../../util/index.ts';
import { flagOf, given } from '../../flags.ts';
import { reportProblem } from '../../terminal.ts';
import { type ChainFlags, ether, openNode, seconds, tell } from './setup.ts';

type Setting =
  | 'arbiter'
  | 'operator'
  | 'treasury'
  | 'fee'
  | 'bond'
  | 'slash'
  | 'withdrawalDelay'
  | 'appealPeriod'
  | 'responsePeriod';

const period = (least: number) =>
  seconds.pipe(
    z
      .int('expected whole seconds')
      .min(least)
      .max(2 ** 32 - 1),
  );
const basisPoints = z
  .string()
  .regex(/^(?:100|\d\d?(?:\.\d\d?)?)%?$/, 'expected a percentage from 0 to 100')
  .transform((text) => Math.round(Number.parseFloat(text) * 100));

export async function run(
  _args: string[],
  flags: ChainFlags & Partial<Record<Setting, string>>,
): Promise<number> {
  const setting = <Value>(key: Setting, schema: z.ZodType<Value>, usual: Value): Value =>
    flags[key] === undefined ? usual : given(flagOf(key), schema, flags[key]);
  const { node, home, signer } = await openNode(flags);
  const account = await signer('operator');
  const operator = setting('operator', addressSchema, account.address);
  const terms = {
    serviceFee: setting('fee', ether, USUAL_TERMS.serviceFee),
    minimumBond: setting('bond', ether, USUAL_TERMS.minimumBond),
    slashBps: setting('slash', basisPoints, USUAL_TERMS.slashBps),
    withdrawalDelay: setting('withdrawalDelay', period(0), USUAL_TERMS.withdrawalDelay),
    appealPeriod: setting('appealPeriod', period(1), USUAL_TERMS.appealPeriod),
    responsePeriod: setting('responsePeriod', period(1), USUAL_TERMS.responsePeriod),
    treasury: setting('treasury', addressSchema, account.address),
  };
  const arbiter = setting<Address | undefined>(
    'arbiter',
    addressSchema,
    node.isDev ? devAccount('arbiter').address : undefined,
  );
  if (!arbiter || [operator, terms.treasury, account.address].includes(arbiter))
    throw new MantletError(
      'A registry needs an arbiter who is not its deployer, its operator or its treasury.',
      {
        hint: 'Name one with --arbiter.',
      },
    );

  const registry = await Registry.deploy(node, account, { terms, operator, arbiter });
  // The contract is paid for by now, so its address must still be printed.
  await rememberRegistry(home, registry).catch((error) => reportProblem(messageOf(error)));
  const facts = {
    registry: registry.address,
    chainId: node.chainId,
    operator,
    arbiter,
    treasury: terms.treasury,
  };
  return tell(flags, facts, `Deployed the registry at ${registry.address}, on chain ${node.chainId}.`);
}
