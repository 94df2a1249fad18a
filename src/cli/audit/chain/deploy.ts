import { z } from 'zod';
import {
  chainAddressSchema,
  DEFAULT_TERMS,
  devAccount,
  Registry,
  rememberRegistry,
} from '../../../audit/registry/index.ts';
import { MantletError, messageOf } from '../../../util/index.ts';
import { flagForSetting, validateFlag } from '../../flags.ts';
import { reportProblem } from '../../terminal.ts';
import { type ChainFlags, chainDurationSchema, etherSchema, openNode, printChainResult } from './setup.ts';

const MAX_UINT32 = 2 ** 32 - 1;

const period = (min: number) =>
  chainDurationSchema.pipe(z.int('expected whole seconds').min(min).max(MAX_UINT32));
const basisPoints = z
  .string()
  .regex(/^(?:100|\d\d?(?:\.\d\d?)?)%?$/, 'expected a percentage from 0 to 100')
  .transform((text) => Math.round(Number.parseFloat(text) * 100));

export async function run(_args: string[], flags: ChainFlags & Record<string, unknown>): Promise<number> {
  const flag = <Value>(key: string, schema: z.ZodType<Value>) =>
    validateFlag(flagForSetting(key), schema.optional(), flags[key]);
  const { node, home, signer } = await openNode(flags);
  const account = await signer('operator');
  const operator = flag('operator', chainAddressSchema) ?? account.address;
  const treasury = flag('treasury', chainAddressSchema) ?? account.address;
  const terms = {
    serviceFee: flag('fee', etherSchema) ?? DEFAULT_TERMS.serviceFee,
    minimumBond: flag('bond', etherSchema) ?? DEFAULT_TERMS.minimumBond,
    slashBps: flag('slash', basisPoints) ?? DEFAULT_TERMS.slashBps,
    withdrawalDelay: flag('withdrawalDelay', period(0)) ?? DEFAULT_TERMS.withdrawalDelay,
    appealPeriod: flag('appealPeriod', period(1)) ?? DEFAULT_TERMS.appealPeriod,
    responsePeriod: flag('responsePeriod', period(1)) ?? DEFAULT_TERMS.responsePeriod,
    treasury,
  };
  const arbiter = flag('arbiter', chainAddressSchema) ?? (node.isDev && devAccount('arbiter').address);
  if (!arbiter || [operator, treasury, account.address].includes(arbiter))
    throw new MantletError('A registry needs an arbiter who is not its deployer, operator or treasury.', {
      hint: 'Name one with --arbiter.',
    });

  const registry = await Registry.deploy(node, account, { terms, operator, arbiter });
  // The contract has been paid for, so its address is printed even if it cannot be saved.
  await rememberRegistry(home, registry).catch((error) => reportProblem(messageOf(error)));
  const result = { registry: registry.address, chainId: node.chainId, operator, arbiter, treasury };
  return printChainResult(flags, result, [
    `Deployed the registry at ${registry.address}, on chain ${node.chainId}.`,
  ]);
}
