import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename } from 'node:path';

const require = createRequire(import.meta.url);
const CACHE = 'node_modules/.cache/solc';

const SETTINGS = {
  // Chains that lack Cancun's opcodes can run it too.
  evmVersion: 'paris',
  optimizer: { enabled: true, runs: 200 },
  viaIR: true,
  outputSelection: { '*': { '*': ['abi', 'evm.bytecode.object'] } },
};

/** The ABI and bytecode of the contract that `file` is named for. A warning fails it. */
export function compileContract(file) {
  const input = JSON.stringify({
    language: 'Solidity',
    sources: { [file]: { content: readFileSync(file, 'utf8') } },
    settings: SETTINGS,
  });
  const versions = ['solc', '@openzeppelin/contracts'].map((name) => require(`${name}/package.json`).version);
  const cached = `${CACHE}/${createHash('sha256')
    .update(input + versions)
    .digest('hex')}.json`;
  if (existsSync(cached)) return JSON.parse(readFileSync(cached, 'utf8'));

  const readImport = (path) => ({ contents: readFileSync(require.resolve(path), 'utf8') });
  const { errors = [], contracts } = JSON.parse(require('solc').compile(input, { import: readImport }));
  const problems = errors.filter(
    ({ severity, sourceLocation }) => severity === 'error' || !sourceLocation?.file.startsWith('@'),
  );
  if (problems.length > 0)
    throw new Error(problems.map(({ formattedMessage }) => formattedMessage).join('\n'));
  const { abi, evm } = contracts[file][basename(file, '.sol')];
  const artifact = { abi, bytecode: `0x${evm.bytecode.object}` };
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(cached, JSON.stringify(artifact));
  return artifact;
}
