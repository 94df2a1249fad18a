import { type KeyObject, sign, verify } from 'node:crypto';
import {
  CHECKSUMS,
  type Claim,
  checksumsOf,
  digestsOf,
  ENVELOPE,
  type Files,
  jsonFile,
} from '../gate/bundle/bundle.ts';
import { keyIdOf } from './keys.ts';

// An in-toto statement (v1) about a bundle's files, in a DSSE envelope (v1).

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

export function statementOf(files: Files, claim: Claim): Buffer {
  const subject = digestsOf(files).map(([name, sha256]) => ({ name, digest: { sha256 } }));
  return Buffer.from(JSON.stringify({ _type: 'https://in-toto.io/Statement/v1', subject, ...claim }));
}

/** DSSE signs this, so that a payload cannot be passed off as another type. */
function preAuthenticationEncoding(payload: Buffer): Buffer {
  return Buffer.concat([
    Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `),
    payload,
  ]);
}

function signatureOf(payload: Buffer, privateKey: KeyObject): Buffer {
  return sign(null, preAuthenticationEncoding(payload), privateKey);
}

export function isSignedBy(publicKey: KeyObject, payload: Buffer, signature: Buffer): boolean {
  return verify(null, preAuthenticationEncoding(payload), publicKey, signature);
}

export function envelopeOf(payload: Buffer, keyid: string, signature: Buffer): Buffer {
  return jsonFile({
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: [{ keyid, sig: signature.toString('base64') }],
  });
}

/** Adds the signature, if there is a key, and then the checksums. */
export function seal(files: Files, claim: Claim, key: KeyObject | undefined): Files {
  if (key) {
    const statement = statementOf(files, claim);
    files.set(ENVELOPE, envelopeOf(statement, keyIdOf(key), signatureOf(statement, key)));
  }
  return files.set(CHECKSUMS, checksumsOf(files));
}
