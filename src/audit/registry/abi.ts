import { parseAbi } from 'viem';

/** The part of contracts/AgentRegistry.sol's ABI that Mantlet uses. A test checks it against the compiler's output. */
export const REGISTRY_ABI = parseAbi([
  'struct Terms { uint256 serviceFee; uint256 minimumBond; uint16 slashBps; uint32 withdrawalDelay; uint32 appealPeriod; uint32 responsePeriod; address treasury; }',
  'struct Result { uint8 status; uint32 auditScore; uint32 memoryPeakMb; uint32 cpuAvgMilli; uint32 requestIpCount; bytes32 manifestHash; bytes32 reportHash; bytes32 evidenceHash; bytes32 imageDigest; string reasons; }',
  'struct AuditRecord { uint64 auditId; uint64 timestamp; uint32 auditScore; uint32 memoryPeakMb; uint32 cpuAvgMilli; uint32 requestIpCount; uint8 status; bytes32 manifestHash; bytes32 reportHash; bytes32 evidenceHash; bytes32 imageDigest; bytes32 requestHash; uint256 slashedAmount; uint8 dispute; uint64 deadline; string reasons; string manifestUrl; }',
  'struct AgentProfile { address developer; string agentName; uint256 tokenId; uint256 totalBond; bool blacklisted; uint64 createdAt; uint64 lastAuditAt; uint32 auditCount; uint32 passed; uint32 failed; uint32 slashed; uint32 openMatters; uint32 creditScore; }',
  'constructor(Terms terms_, address operator_, address arbiter_)',

  'function stake(string agentName, string manifestUrl) payable returns (uint256 tokenId)',
  'function recordResult(uint256 tokenId, uint64 auditId, bytes32 requestHash, Result result)',
  'function cancelAudit(uint256 tokenId, uint64 auditId)',
  'function appeal(uint256 tokenId, uint64 auditId, string grounds)',
  'function resolveAppeal(uint256 tokenId, uint64 auditId, bool overturn)',
  'function settleSlash(uint256 tokenId, uint64 auditId)',
  'function withdrawBond(uint256 tokenId, address to)',
  'function withdraw(address to)',

  'function terms() view returns (Terms)',
  'function operator() view returns (address)',
  'function arbiter() view returns (address)',
  'function deploymentBlock() view returns (uint256)',
  'function totalAgents() view returns (uint256)',
  'function totalRequests() view returns (uint256)',
  'function credits(address account) view returns (uint256)',
  'function getTokenId(address developer, string agentName) view returns (uint256)',
  'function getAgentProfile(uint256 tokenId) view returns (AgentProfile profile)',
  'function getAuditCount(uint256 tokenId) view returns (uint256)',
  'function getAuditReportByIndex(uint256 tokenId, uint256 index) view returns (AuditRecord)',

  'event AuditQueued(uint256 indexed tokenId, uint64 indexed auditId, bytes32 requestHash)',
  'event BondWithdrawn(uint256 indexed tokenId, address to, uint256 amount)',
  'event CreditWithdrawn(address indexed account, address to, uint256 amount)',

  'error InvalidText()',
  'error InvalidRecipient()',
  'error OnlyOperator()',
  'error OnlyArbiter()',
  'error OnlyDeveloper()',
  'error InsufficientValue(uint256 required)',
  'error Blacklisted()',
  'error AuditNotFound()',
  'error NotPending()',
  'error WrongRequest()',
  'error WrongDispute()',
  'error TooEarly(uint256 notBefore)',
  'error TooLate(uint256 deadline)',
  'error MattersOpen()',
  'error NothingToWithdraw()',
  'error ERC721NonexistentToken(uint256 tokenId)',
]);

// These are in the order of the contract's enums.
export const AUDIT_STATUSES = ['Pending', 'Passed', 'Failed', 'Slashed', 'Compensated', 'Cancelled'] as const;
export const DISPUTES = ['None', 'Appealable', 'Appealed', 'Settled'] as const;
export const PENDING = AUDIT_STATUSES.indexOf('Pending');
