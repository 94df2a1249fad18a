import fc from 'fast-check';
import {
  ContractFunctionRevertedError,
  encodeFunctionData,
  getAddress,
  pad,
  zeroAddress,
  zeroHash,
} from 'viem';
import { formatAbiItem } from 'viem/utils';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { compileContract } from '../../scripts/compile-contract.mjs';
import { REGISTRY_ABI } from '../../src/audit/registry/abi.ts';
import { startAnvil } from '../../src/audit/registry/local-chain.ts';
import { account, artifact, clientFor } from './support/chain.ts';

const [OPERATOR, ALICE, ARBITER, BOB, TREASURY] = [0, 1, 2, 3, 4].map((index) => account(index).address);
const PAYEE = getAddress(pad('0xfee5', { size: 20 }));
const DAY = 86_400;
// Odd amounts, so that a slash has to round.
const TERMS = {
  serviceFee: 1009n,
  minimumBond: 100_003n,
  slashBps: 3333,
  withdrawalDelay: 2 * DAY,
  appealPeriod: 3 * DAY,
  responsePeriod: 5 * DAY,
  treasury: TREASURY,
};
const FULL = TERMS.serviceFee + TERMS.minimumBond;
const [PENDING, PASSED, FAILED, SLASHED, COMPENSATED, CANCELLED] = [0, 1, 2, 3, 4, 5];

const { abi } = artifact;
const chain = await startAnvil(0);
const client = clientFor(chain.url);

const mined = async (hash) => client.waitForTransactionReceipt({ hash: await hash });
const deploy = async (contract, args) =>
  (await mined(client.deployContract({ ...contract, args, account: OPERATOR, chain: null }))).contractAddress;
const address = await deploy(artifact, [TERMS, OPERATOR, ARBITER]);
let snapshot = await client.snapshot();
const read = (functionName, ...args) => client.readContract({ abi, address, functionName, args });
const wait = (days) => client.increaseTime({ seconds: days * DAY }).then(() => client.mine({ blocks: 1 }));
const reset = async () => {
  await client.revert({ id: snapshot });
  snapshot = await client.snapshot();
};

/** `ok`, or the name of the error. */
async function send(from, functionName, args, value = 0n) {
  const call = { abi, address, functionName, args, value, account: from, chain: null };
  try {
    await client.simulateContract(call);
  } catch (error) {
    return error.walk((each) => each instanceof ContractFunctionRevertedError).data.errorName;
  }
  return (await mined(client.writeContract({ ...call, gas: 2_000_000n }))).status === 'success'
    ? 'ok'
    : 'reverted';
}

const stake = (from, name = 'agent', value = FULL) =>
  send(from, 'stake', [name, 'https://agents.example/m.json'], value);

async function record(tokenId, auditId, status, { from = OPERATOR, ...changes } = {}) {
  const { requestHash = zeroHash } = await read('getAuditReportByIndex', tokenId, auditId - 1).catch(
    () => ({}),
  );
  const hashes = {
    manifestHash: pad('0x01'),
    reportHash: pad('0x02'),
    evidenceHash: pad('0x03'),
    imageDigest: pad('0x04'),
  };
  const result = {
    status,
    auditScore: status === PASSED ? 100 : 20,
    memoryPeakMb: 1,
    cpuAvgMilli: 2,
    requestIpCount: 3,
    ...hashes,
    reasons: 'A,B',
    ...changes,
  };
  return send(from, 'recordResult', [tokenId, auditId, changes.requestHash ?? requestHash, result]);
}

beforeEach(reset);
afterAll(() => chain.stop());

it("has everything that Mantlet's ABI says", () => {
  const shapeOf = (item) =>
    JSON.stringify(item, ['type', 'name', 'inputs', 'outputs', 'components'])
      .replaceAll('"name":"",', '')
      .replaceAll(',"name":""', '');
  expect(abi.map(shapeOf)).toEqual(expect.arrayContaining(REGISTRY_ABI.map(shapeOf)));
  expect(formatAbiItem(abi.find(({ name }) => name === 'AuditRequested'))).toBe(
    'AuditRequested(uint256,address,string,string,uint256,uint64)',
  );
});

it('mints one ERC-721 token for each name of a developer, which cannot be transferred', async () => {
  expect(await stake(ALICE, 'agent', FULL - 1n)).toBe('InsufficientValue');
  expect([await stake(ALICE), await stake(BOB), await stake(ALICE, 'agent', TERMS.serviceFee)]).toEqual([
    'ok',
    'ok',
    'ok',
  ]);
  expect([
    await read('ownerOf', 1),
    await read('ownerOf', 2),
    await read('balanceOf', ALICE),
    await read('getAuditCount', 1),
  ]).toEqual([ALICE, BOB, 1n, 2n]);
  for (const id of ['0x80ac58cd', '0x5b5e139f', '0xb45a3c0e'])
    expect(await read('supportsInterface', id)).toBe(true);
  expect(await (await fetch(await read('tokenURI', 2))).json()).toEqual({ name: 'Audited agent 2' });
  for (const [name, ...args] of [
    ['transferFrom', ALICE, BOB, 1],
    ['safeTransferFrom', ALICE, BOB, 1],
    ['approve', BOB, 1],
    ['setApprovalForAll', BOB, true],
  ])
    expect(await send(ALICE, name, args)).toBe('NotTransferable');
  expect([await stake(ALICE, ''), await stake(ALICE, 'x'.repeat(65))]).toEqual([
    'InvalidText',
    'InvalidText',
  ]);
});

it('attaches each result to its own request, once, in any order', async () => {
  await stake(ALICE);
  await stake(ALICE);
  expect(await record(1, 1, PASSED, { from: ALICE })).toBe('OnlyOperator');
  expect(await record(1, 1, PASSED, { requestHash: (await read('getLatestAudit', 1)).requestHash })).toBe(
    'WrongRequest',
  );
  for (const status of [PENDING, COMPENSATED, CANCELLED])
    expect(await record(1, 1, status)).toBe('InvalidResult');
  expect([
    await record(1, 2, FAILED),
    await record(1, 2, PASSED),
    await record(1, 3, PASSED),
    await record(1, 1, PASSED),
  ]).toEqual(['ok', 'NotPending', 'AuditNotFound', 'ok']);
  const latest = await read('getLatestAudit', 1);
  expect(latest).toMatchObject({
    auditId: 2n,
    status: FAILED,
    manifestHash: pad('0x01'),
    evidenceHash: pad('0x03'),
    imageDigest: pad('0x04'),
    reasons: 'A,B',
  });
  expect(await read('getLatestAuditReport', 1)).toEqual(latest);
  expect(await read('getAgentProfile', 1)).toMatchObject({
    passed: 1,
    failed: 1,
    creditScore: 60,
    openMatters: 0,
  });
});

it('slashes its share, and gives exactly that back if the arbiter overturns it', async () => {
  await stake(ALICE);
  await record(1, 1, SLASHED);
  expect(await read('getAgentProfile', 1)).toMatchObject({
    totalBond: 100_003n - 33_330n,
    blacklisted: true,
  });
  expect(await stake(ALICE)).toBe('Blacklisted');
  expect(await send(ARBITER, 'resolveAppeal', [1, 1, true])).toBe('WrongDispute');
  expect([await send(BOB, 'appeal', [1, 1, 'why']), await send(ALICE, 'appeal', [1, 1, 'why'])]).toEqual([
    'OnlyDeveloper',
    'ok',
  ]);
  await wait(3);
  expect([await send(ALICE, 'withdrawBond', [1, ALICE]), await send(BOB, 'settleSlash', [1, 1])]).toEqual([
    'MattersOpen',
    'TooEarly',
  ]);
  expect([
    await send(OPERATOR, 'resolveAppeal', [1, 1, false]),
    await send(ARBITER, 'resolveAppeal', [1, 1, true]),
    await send(ARBITER, 'resolveAppeal', [1, 1, true]),
  ]).toEqual(['OnlyArbiter', 'ok', 'WrongDispute']);
  expect(await read('getAgentProfile', 1)).toMatchObject({
    totalBond: 100_003n,
    blacklisted: false,
    creditScore: 0,
  });
  expect([
    (await read('getLatestAudit', 1)).status,
    await read('credits', TREASURY),
    await stake(ALICE),
  ]).toEqual([COMPENSATED, 0n, 'ok']);
});

it('locks no money when the operator or the arbiter does not answer', async () => {
  for (const name of ['unanswered', 'unappealed', 'unheard']) await stake(ALICE, name);
  await record(2, 1, SLASHED);
  await record(3, 1, SLASHED);
  await send(ALICE, 'appeal', [3, 1, 'why']);
  expect([await send(ALICE, 'cancelAudit', [1, 1]), await send(ALICE, 'withdrawBond', [2, ALICE])]).toEqual([
    'TooEarly',
    'TooEarly',
  ]);
  await wait(5);
  expect(await send(ALICE, 'appeal', [2, 1, 'why'])).toBe('TooLate');
  expect(await send(ARBITER, 'resolveAppeal', [3, 1, false])).toBe('TooLate');
  expect([
    await send(ALICE, 'cancelAudit', [1, 1]),
    await send(BOB, 'settleSlash', [2, 1]),
    await send(BOB, 'settleSlash', [3, 1]),
  ]).toEqual(['ok', 'ok', 'ok']);
  expect([
    await read('credits', ALICE),
    await read('credits', TREASURY),
    (await read('getLatestAudit', 3)).status,
  ]).toEqual([1009n, 33_330n, COMPENSATED]);
  expect([await record(1, 1, PASSED), await send(ALICE, 'withdraw', [zeroAddress])]).toEqual([
    'NotPending',
    'InvalidRecipient',
  ]);
});

it('never has one account as both operator and arbiter', async () => {
  expect(
    await client.getCode({ address: await deploy(artifact, [TERMS, OPERATOR, OPERATOR]) }),
  ).toBeUndefined();
  expect([
    await send(OPERATOR, 'setOperator', [ARBITER]),
    await send(ARBITER, 'setArbiter', [OPERATOR]),
  ]).toEqual(['InvalidRoles', 'InvalidRoles']);
  expect([await send(OPERATOR, 'setArbiter', [BOB]), await send(ALICE, 'setOperator', [ALICE])]).toEqual([
    'OnlyArbiter',
    'OwnableUnauthorizedAccount',
  ]);
  expect([await send(OPERATOR, 'setOperator', [BOB]), await read('operator')]).toEqual(['ok', BOB]);
});

it('never has its owner as the arbiter', async () => {
  expect([
    await send(OPERATOR, 'setOperator', [BOB]),
    await send(ARBITER, 'setArbiter', [OPERATOR]),
    await send(OPERATOR, 'transferOwnership', [ARBITER]),
    await send(ARBITER, 'acceptOwnership', []),
  ]).toEqual(['ok', 'InvalidRoles', 'ok', 'InvalidRoles']);
});

it('pays a contract that calls back once', async () => {
  const greedy = compileContract('test/audit/support/Greedy.sol');
  const at = await deploy(greedy, []);
  const run = (functionName, args, value?) =>
    mined(
      client.writeContract({
        ...greedy,
        address: at,
        functionName: 'run',
        args: [address, encodeFunctionData({ abi, functionName, args })],
        value,
        account: BOB,
        chain: null,
        gas: 2_000_000n,
      }),
    );
  await stake(ALICE);
  await run('stake', ['agent', 'https://agents.example'], FULL);
  await wait(5);
  await run('cancelAudit', [2, 1]);
  await run('withdrawBond', [2, at]);
  await run('withdraw', [at]);
  expect([await client.getBalance({ address: at }), await client.getBalance({ address })]).toEqual([
    FULL,
    FULL,
  ]);
});

const EVERYONE = [OPERATOR, ALICE, ARBITER, BOB, TREASURY];
const total = (amounts) => amounts.reduce((sum, each) => sum + each, 0n);
const ids = (count) => Array.from({ length: Number(count) }, (_each, index) => index + 1);

async function readAll() {
  const agents = await Promise.all(ids(await read('totalAgents')).map((id) => read('getAgentProfile', id)));
  const auditsOf = async ({ tokenId, developer }) =>
    Promise.all(
      ids(await read('getAuditCount', tokenId)).map(async (id) => ({
        tokenId,
        developer,
        ...(await read('getAuditReportByIndex', tokenId, id - 1)),
      })),
    );
  return { agents, audits: (await Promise.all(agents.map(auditsOf))).flat() };
}

const step = fc.record({
  kind: fc.constantFrom(
    'stake',
    'stake',
    'record',
    'record',
    'appeal',
    'resolve',
    'settle',
    'cancel',
    'bond',
    'credit',
    'wait',
  ),
  pick: fc.nat(1000),
  isRightful: fc.nat(5).map(Boolean),
  amount: fc.bigInt(0n, 99_999n),
});

it('loses no wei, locks none, and pays none twice, whatever is done in whatever order', async () => {
  const succeeded = new Set();
  const property = fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
    await reset();
    let paidIn = 0n;
    let { agents, audits } = await readAll();
    for (const { kind, pick, isRightful, amount } of steps) {
      const fits =
        {
          record: { status: PENDING },
          cancel: { status: PENDING },
          appeal: { dispute: 1 },
          resolve: { dispute: 2 },
          settle: { status: SLASHED },
        }[kind] ?? {};
      const fitting = audits.filter(
        (each) => !isRightful || Object.entries(fits).every(([key, value]) => each[key] === value),
      );
      const { tokenId = 1n, auditId = 1n, developer = ALICE } = fitting[pick % fitting.length] ?? {};
      const as = (rightful) => (isRightful ? rightful : EVERYONE[pick % 5]);
      const value = (isRightful ? FULL : 0n) + amount;
      const outcome = await {
        stake: () => stake([ALICE, BOB][pick % 2], `agent${pick % 3}`, value),
        record: () =>
          record(tokenId, Number(auditId), [PASSED, FAILED, SLASHED, SLASHED][pick % 4], {
            from: as(OPERATOR),
          }),
        appeal: () => send(as(developer), 'appeal', [tokenId, auditId, 'why']),
        resolve: () => send(as(ARBITER), 'resolveAppeal', [tokenId, auditId, pick % 2 === 0]),
        settle: () => send(as(BOB), 'settleSlash', [tokenId, auditId]),
        cancel: () => send(as(developer), 'cancelAudit', [tokenId, auditId]),
        bond: () => send(as(developer), 'withdrawBond', [tokenId, PAYEE]),
        credit: () => send(EVERYONE[pick % 5], 'withdraw', [PAYEE]),
        wait: () => wait(1 + (pick % 5)).then(() => 'ok'),
      }[kind]();
      if (outcome !== 'ok') continue;
      succeeded.add(kind);
      if (kind === 'stake') paidIn += value;

      ({ agents, audits } = await readAll());
      const owed = total([
        ...agents.map(({ totalBond }) => totalBond),
        ...audits.map(({ status, dispute, slashedAmount }) =>
          status === PENDING ? TERMS.serviceFee : dispute === 1 || dispute === 2 ? slashedAmount : 0n,
        ),
        ...(await Promise.all(EVERYONE.map((each) => read('credits', each)))),
      ]);
      expect(await client.getBalance({ address })).toBe(owed);
      expect(await client.getBalance({ address: PAYEE })).toBe(paidIn - owed);
    }

    // All of the money can be withdrawn with no help from the operator or the arbiter.
    await wait(6);
    for (const { tokenId, auditId, developer, status, dispute } of audits)
      if (status === PENDING || dispute === 1 || dispute === 2)
        expect(
          await send(developer, status === PENDING ? 'cancelAudit' : 'settleSlash', [tokenId, auditId]),
        ).toBe('ok');
    for (const { tokenId, developer } of agents) await send(developer, 'withdrawBond', [tokenId, PAYEE]);
    for (const each of EVERYONE) await send(each, 'withdraw', [PAYEE]);
    expect([await client.getBalance({ address }), await client.getBalance({ address: PAYEE })]).toEqual([
      0n,
      paidIn,
    ]);
  });
  await fc.assert(property, { seed: 6, numRuns: 12, endOnFailure: true });
  expect(succeeded.size).toBe(9);
});
