// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// A developer that asks for its money again while it is being paid.
contract Greedy {
    address private _target;
    bytes private _again;

    function run(address target, bytes calldata data) external payable {
        (_target, _again) = (target, data);
        (bool ok,) = target.call{value: msg.value}(data);
        require(ok);
    }

    receive() external payable {
        (bool ok,) = _target.call(_again);
        require(!ok, "paid twice");
    }
}
