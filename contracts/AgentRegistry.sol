// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

import {Ownable, Ownable2Step} from "@openzeppelin/contracts/access/Ownable2Step.sol";
import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";
import {Address} from "@openzeppelin/contracts/utils/Address.sol";
import {Base64} from "@openzeppelin/contracts/utils/Base64.sol";
import {ReentrancyGuard} from "@openzeppelin/contracts/utils/ReentrancyGuard.sol";
import {Strings} from "@openzeppelin/contracts/utils/Strings.sol";

/// @title The registry of audited agents
/// @notice A developer stakes a bond on an agent, an operator records its audit, and an arbiter hears appeals.
/// @dev Every wei is in one of four places: a bond, the fee of a pending audit, a slash that may yet be
/// overturned, or a credit. The middle two have deadlines, so a party that does not act cannot lock the money.
contract AgentRegistry is ERC721, Ownable2Step, ReentrancyGuard {
    enum Status {
        Pending,
        Passed,
        Failed,
        Slashed,
        Compensated,
        Cancelled
    }

    enum Dispute {
        None,
        Appealable,
        Appealed,
        Settled
    }

    /// @notice Fixed at deployment. Periods are in seconds.
    struct Terms {
        uint256 serviceFee;
        uint256 minimumBond;
        uint16 slashBps;
        uint32 withdrawalDelay;
        uint32 appealPeriod;
        uint32 responsePeriod;
        address treasury;
    }

    /// @notice What the operator reports. Hashes are SHA-256, and zero where the audit did not get that far.
    struct Result {
        Status status;
        uint32 auditScore;
        uint32 memoryPeakMb;
        uint32 cpuAvgMilli;
        uint32 requestIpCount;
        bytes32 manifestHash;
        bytes32 reportHash;
        bytes32 evidenceHash;
        bytes32 imageDigest;
        string reasons;
    }

    struct AuditRecord {
        uint64 auditId;
        uint64 timestamp;
        uint32 auditScore;
        uint32 memoryPeakMb;
        uint32 cpuAvgMilli;
        uint32 requestIpCount;
        Status status;
        bytes32 manifestHash;
        bytes32 reportHash;
        bytes32 evidenceHash;
        bytes32 imageDigest;
        bytes32 requestHash;
        uint256 slashedAmount;
        Dispute dispute;
        uint64 deadline;
        string reasons;
        string manifestUrl;
    }

    struct AgentProfile {
        address developer;
        string agentName;
        uint256 tokenId;
        uint256 totalBond;
        bool blacklisted;
        uint64 createdAt;
        uint64 lastAuditAt;
        uint32 auditCount;
        uint32 passed;
        uint32 failed;
        uint32 slashed;
        uint32 openMatters;
        uint32 creditScore;
    }

    struct Agent {
        string name;
        uint256 bond;
        uint64 createdAt;
        uint64 lastAuditAt;
        uint64 scoreTotal;
        uint32 auditCount;
        uint32 passed;
        uint32 failed;
        uint32 slashed;
        uint32 openMatters;
        AuditRecord[] audits;
    }

    uint256 private constant BPS = 10_000;
    uint256 private constant LONGEST_NAME = 64;
    uint256 private constant LONGEST_TEXT = 2048;
    bytes4 private constant ERC5192 = 0xb45a3c0e;

    uint256 public immutable deploymentBlock;
    address public operator;
    address public arbiter;
    uint256 public totalAgents;
    /// @notice The number of audit requests, with which a listener can detect that a node's logs are incomplete.
    uint256 public totalRequests;
    /// @notice What each account may withdraw.
    mapping(address account => uint256) public credits;

    Terms private _terms;
    mapping(uint256 tokenId => Agent) private _agents;
    mapping(address developer => mapping(string agentName => uint256)) public getTokenId;

    event AgentRegistered(uint256 indexed tokenId, address indexed developer, string agentName);
    event AuditRequested(
        uint256 indexed tokenId,
        address indexed developer,
        string agentName,
        string manifestUrl,
        uint256 bondAmount,
        uint64 timestamp
    );
    /// @dev Emitted after each AuditRequested, which has no audit id. Indexers rely on that event's signature.
    event AuditQueued(uint256 indexed tokenId, uint64 indexed auditId, bytes32 requestHash);
    event AuditRecorded(
        uint256 indexed tokenId, uint64 indexed auditId, Status status, uint32 auditScore, bytes32 evidenceHash
    );
    event AuditCancelled(uint256 indexed tokenId, uint64 indexed auditId);
    event BondSlashed(uint256 indexed tokenId, uint64 indexed auditId, uint256 amount);
    event AppealFiled(uint256 indexed tokenId, uint64 indexed auditId, string grounds);
    event SlashSettled(uint256 indexed tokenId, uint64 indexed auditId, bool overturned, uint256 amount);
    event BondWithdrawn(uint256 indexed tokenId, address to, uint256 amount);
    event CreditWithdrawn(address indexed account, address to, uint256 amount);
    event RolesChanged(address operator, address arbiter);
    event Locked(uint256 tokenId);

    error InvalidTerms();
    error InvalidRoles();
    error InvalidText();
    error InvalidResult();
    error InvalidRecipient();
    error OnlyOperator();
    error OnlyArbiter();
    error OnlyDeveloper();
    error InsufficientValue(uint256 required);
    error Blacklisted();
    error AuditNotFound();
    error NotPending();
    error WrongRequest();
    error WrongDispute();
    error TooEarly(uint256 notBefore);
    error TooLate(uint256 deadline);
    error MattersOpen();
    error NothingToWithdraw();
    error NotTransferable();

    constructor(Terms memory terms_, address operator_, address arbiter_)
        ERC721("Audited Agent", "AGENT")
        Ownable(msg.sender)
    {
        if (terms_.slashBps > BPS || terms_.treasury == address(0)) revert InvalidTerms();
        if (terms_.appealPeriod == 0 || terms_.responsePeriod == 0) revert InvalidTerms();
        _terms = terms_;
        deploymentBlock = block.number;
        _setRoles(operator_, arbiter_);
    }

    modifier onlyDeveloper(uint256 tokenId) {
        if (msg.sender != ownerOf(tokenId)) revert OnlyDeveloper();
        _;
    }

    // Audits

    /// @notice Asks for an audit, and mints the agent's token the first time. Any value above the fee is added to the bond.
    function stake(string calldata agentName, string calldata manifestUrl)
        external
        payable
        returns (uint256 tokenId)
    {
        _checkText(agentName, LONGEST_NAME);
        _checkText(manifestUrl, LONGEST_TEXT);
        tokenId = getTokenId[msg.sender][agentName];
        if (tokenId == 0) tokenId = _register(agentName);
        Agent storage agent = _agents[tokenId];
        if (agent.slashed > 0) revert Blacklisted();

        uint256 required = _terms.serviceFee;
        if (agent.bond < _terms.minimumBond) required += _terms.minimumBond - agent.bond;
        if (msg.value < required) revert InsufficientValue(required);
        agent.bond += msg.value - _terms.serviceFee;
        agent.openMatters++;
        totalRequests++;

        AuditRecord storage audit = agent.audits.push();
        audit.auditId = uint64(agent.audits.length);
        audit.timestamp = uint64(block.timestamp);
        audit.deadline = uint64(block.timestamp) + _terms.responsePeriod;
        audit.manifestUrl = manifestUrl;
        audit.requestHash = keccak256(abi.encode(msg.sender, agentName, manifestUrl, tokenId, audit.auditId));
        emit AuditRequested(tokenId, msg.sender, agentName, manifestUrl, agent.bond, audit.timestamp);
        emit AuditQueued(tokenId, audit.auditId, audit.requestHash);
    }

    /// @notice Records the result of a pending audit, once, and earns its fee.
    /// @param requestHash Keeps the result off another request that got the same ids in a reorganisation.
    function recordResult(uint256 tokenId, uint64 auditId, bytes32 requestHash, Result calldata result) external {
        if (msg.sender != operator) revert OnlyOperator();
        AuditRecord storage audit = _pending(tokenId, auditId);
        if (audit.requestHash != requestHash) revert WrongRequest();
        if (result.status < Status.Passed || result.status > Status.Slashed) revert InvalidResult();
        if (result.auditScore > 100 || result.evidenceHash == 0) revert InvalidResult();

        audit.status = result.status;
        audit.timestamp = uint64(block.timestamp);
        audit.deadline = 0;
        audit.auditScore = result.auditScore;
        audit.memoryPeakMb = result.memoryPeakMb;
        audit.cpuAvgMilli = result.cpuAvgMilli;
        audit.requestIpCount = result.requestIpCount;
        audit.manifestHash = result.manifestHash;
        audit.reportHash = result.reportHash;
        audit.evidenceHash = result.evidenceHash;
        audit.imageDigest = result.imageDigest;
        audit.reasons = result.reasons;

        Agent storage agent = _agents[tokenId];
        agent.openMatters--;
        agent.auditCount++;
        agent.lastAuditAt = uint64(block.timestamp);
        agent.scoreTotal += result.auditScore;
        credits[msg.sender] += _terms.serviceFee;
        emit AuditRecorded(tokenId, auditId, result.status, result.auditScore, result.evidenceHash);

        if (result.status == Status.Passed) agent.passed++;
        else if (result.status == Status.Failed) agent.failed++;
        else _slash(tokenId, audit);
    }

    /// @notice Cancels a request that the operator did not answer in time, and refunds its fee as credit.
    function cancelAudit(uint256 tokenId, uint64 auditId) external onlyDeveloper(tokenId) {
        AuditRecord storage audit = _pending(tokenId, auditId);
        if (block.timestamp < audit.deadline) revert TooEarly(audit.deadline);
        audit.status = Status.Cancelled;
        audit.deadline = 0;
        _agents[tokenId].openMatters--;
        credits[msg.sender] += _terms.serviceFee;
        emit AuditCancelled(tokenId, auditId);
    }

    // Appeals

    function appeal(uint256 tokenId, uint64 auditId, string calldata grounds) external onlyDeveloper(tokenId) {
        _checkText(grounds, LONGEST_TEXT);
        AuditRecord storage audit = _audit(tokenId, auditId);
        if (audit.dispute != Dispute.Appealable) revert WrongDispute();
        if (block.timestamp >= audit.deadline) revert TooLate(audit.deadline);
        audit.dispute = Dispute.Appealed;
        audit.deadline = uint64(block.timestamp) + _terms.responsePeriod;
        _agents[tokenId].openMatters++;
        emit AppealFiled(tokenId, auditId, grounds);
    }

    /// @notice Overturning a slash gives back exactly what it took.
    function resolveAppeal(uint256 tokenId, uint64 auditId, bool overturn) external {
        if (msg.sender != arbiter) revert OnlyArbiter();
        AuditRecord storage audit = _audit(tokenId, auditId);
        if (audit.dispute != Dispute.Appealed) revert WrongDispute();
        if (block.timestamp >= audit.deadline) revert TooLate(audit.deadline);
        _settle(tokenId, audit, overturn);
    }

    /// @notice Anyone may settle a slash after its deadline. It is confirmed if nobody appealed, and is overturned
    /// if the arbiter did not answer.
    function settleSlash(uint256 tokenId, uint64 auditId) external {
        AuditRecord storage audit = _audit(tokenId, auditId);
        if (audit.dispute != Dispute.Appealable && audit.dispute != Dispute.Appealed) revert WrongDispute();
        if (block.timestamp < audit.deadline) revert TooEarly(audit.deadline);
        _settle(tokenId, audit, audit.dispute == Dispute.Appealed);
    }

    // Withdrawals

    /// @notice Pays out the whole bond, once no audit or appeal is open and the delay since the last result is over.
    function withdrawBond(uint256 tokenId, address payable to) external onlyDeveloper(tokenId) nonReentrant {
        Agent storage agent = _agents[tokenId];
        if (agent.openMatters > 0) revert MattersOpen();
        uint256 notBefore = agent.lastAuditAt + _terms.withdrawalDelay;
        if (block.timestamp < notBefore) revert TooEarly(notBefore);
        uint256 amount = agent.bond;
        agent.bond = 0;
        emit BondWithdrawn(tokenId, to, amount);
        _pay(to, amount);
    }

    /// @notice Pays out the caller's credit: an operator's fees, the treasury's slashes or a developer's refunds.
    function withdraw(address payable to) external nonReentrant {
        uint256 amount = credits[msg.sender];
        credits[msg.sender] = 0;
        emit CreditWithdrawn(msg.sender, to, amount);
        _pay(to, amount);
    }

    // Roles

    function setOperator(address operator_) external onlyOwner {
        _setRoles(operator_, arbiter);
    }

    /// @notice Only the arbiter names the next one, so that the owner cannot pick its own judge later.
    function setArbiter(address arbiter_) external {
        if (msg.sender != arbiter) revert OnlyArbiter();
        _setRoles(operator, arbiter_);
    }

    // Reading

    function terms() external view returns (Terms memory) {
        return _terms;
    }

    function serviceFee() external view returns (uint256) {
        return _terms.serviceFee;
    }

    function minimumBond() external view returns (uint256) {
        return _terms.minimumBond;
    }

    /// @notice `creditScore` is the mean score of all results but overturned slashes. Any other slash blacklists
    /// the agent. `openMatters` counts its pending audits and open appeals.
    function getAgentProfile(uint256 tokenId) external view returns (AgentProfile memory profile) {
        Agent storage agent = _agents[tokenId];
        uint32 standing = agent.passed + agent.failed + agent.slashed;
        profile.developer = ownerOf(tokenId);
        profile.agentName = agent.name;
        profile.tokenId = tokenId;
        profile.totalBond = agent.bond;
        profile.blacklisted = agent.slashed > 0;
        profile.createdAt = agent.createdAt;
        profile.lastAuditAt = agent.lastAuditAt;
        profile.auditCount = agent.auditCount;
        profile.passed = agent.passed;
        profile.failed = agent.failed;
        profile.slashed = agent.slashed;
        profile.openMatters = agent.openMatters;
        profile.creditScore = standing == 0 ? 0 : uint32(agent.scoreTotal / standing);
    }

    /// @notice Pending audits count too.
    function getAuditCount(uint256 tokenId) public view returns (uint256) {
        _requireOwned(tokenId);
        return _agents[tokenId].audits.length;
    }

    /// @notice The index is the audit's id minus one.
    function getAuditReportByIndex(uint256 tokenId, uint256 index) public view returns (AuditRecord memory) {
        return _audit(tokenId, index + 1);
    }

    /// @notice The latest request, which may still be pending.
    function getLatestAudit(uint256 tokenId) public view returns (AuditRecord memory) {
        return getAuditReportByIndex(tokenId, getAuditCount(tokenId) - 1);
    }

    function getLatestAuditReport(uint256 tokenId) external view returns (AuditRecord memory) {
        return getLatestAudit(tokenId);
    }

    // The token, which cannot be transferred (ERC-5192)

    /// @dev The agent's name is untrusted text, so it is left out of the JSON.
    function tokenURI(uint256 tokenId) public view override returns (string memory) {
        _requireOwned(tokenId);
        string memory json = string.concat('{"name":"Audited agent ', Strings.toString(tokenId), '"}');
        return string.concat("data:application/json;base64,", Base64.encode(bytes(json)));
    }

    function locked(uint256 tokenId) external view returns (bool) {
        _requireOwned(tokenId);
        return true;
    }

    function supportsInterface(bytes4 interfaceId) public view override returns (bool) {
        return interfaceId == ERC5192 || super.supportsInterface(interfaceId);
    }

    function approve(address, uint256) public pure override {
        revert NotTransferable();
    }

    function setApprovalForAll(address, bool) public pure override {
        revert NotTransferable();
    }

    function _update(address to, uint256 tokenId, address auth) internal override returns (address) {
        if (_ownerOf(tokenId) != address(0)) revert NotTransferable();
        return super._update(to, tokenId, auth);
    }

    function _register(string calldata agentName) private returns (uint256 tokenId) {
        tokenId = ++totalAgents;
        getTokenId[msg.sender][agentName] = tokenId;
        _agents[tokenId].name = agentName;
        _agents[tokenId].createdAt = uint64(block.timestamp);
        _mint(msg.sender, tokenId);
        emit Locked(tokenId);
        emit AgentRegistered(tokenId, msg.sender, agentName);
    }

    function _slash(uint256 tokenId, AuditRecord storage audit) private {
        Agent storage agent = _agents[tokenId];
        uint256 amount = (agent.bond * _terms.slashBps) / BPS;
        agent.bond -= amount;
        agent.slashed++;
        audit.slashedAmount = amount;
        audit.dispute = Dispute.Appealable;
        audit.deadline = uint64(block.timestamp) + _terms.appealPeriod;
        emit BondSlashed(tokenId, audit.auditId, amount);
    }

    function _settle(uint256 tokenId, AuditRecord storage audit, bool overturn) private {
        Agent storage agent = _agents[tokenId];
        if (audit.dispute == Dispute.Appealed) agent.openMatters--;
        audit.dispute = Dispute.Settled;
        audit.deadline = 0;
        if (overturn) {
            audit.status = Status.Compensated;
            agent.bond += audit.slashedAmount;
            agent.slashed--;
            agent.scoreTotal -= audit.auditScore;
        } else {
            credits[_terms.treasury] += audit.slashedAmount;
        }
        emit SlashSettled(tokenId, audit.auditId, overturn, audit.slashedAmount);
    }

    function _pay(address payable to, uint256 amount) private {
        if (amount == 0) revert NothingToWithdraw();
        if (to == address(0)) revert InvalidRecipient();
        Address.sendValue(to, amount);
    }

    /// @dev The arbiter gains nothing from a slash, and judges neither its own work nor that of someone it picked.
    function _setRoles(address operator_, address arbiter_) private {
        if (operator_ == address(0) || arbiter_ == address(0)) revert InvalidRoles();
        if (arbiter_ == operator_ || arbiter_ == _terms.treasury || arbiter_ == owner()) revert InvalidRoles();
        operator = operator_;
        arbiter = arbiter_;
        emit RolesChanged(operator_, arbiter_);
    }

    function _transferOwnership(address newOwner) internal override {
        if (newOwner != address(0) && newOwner == arbiter) revert InvalidRoles();
        super._transferOwnership(newOwner);
    }

    function _audit(uint256 tokenId, uint256 auditId) private view returns (AuditRecord storage) {
        if (auditId == 0 || auditId > getAuditCount(tokenId)) revert AuditNotFound();
        return _agents[tokenId].audits[auditId - 1];
    }

    function _pending(uint256 tokenId, uint64 auditId) private view returns (AuditRecord storage audit) {
        audit = _audit(tokenId, auditId);
        if (audit.status != Status.Pending) revert NotPending();
    }

    function _checkText(string calldata text, uint256 longest) private pure {
        if (bytes(text).length == 0 || bytes(text).length > longest) revert InvalidText();
    }
}
