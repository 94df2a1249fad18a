import { type KeyObject, sign, verify } from 'node:crypto';
import { keyIdOf } from './keys.ts';
import { type Files, jsonFile, listArtifacts } from './manifest.ts';

// An in-toto statement (v1) about a bundle's files, in a DSSE envelope (v1).

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

/** What a signature says about the files, in in-toto's terms. */
export interface Claim {
  predicateType: string;
  predicate: object;
}

export function statementOf(files: Files, claim: Claim): Buffer {
  const subject = listArtifacts(files).map(({ path, sha256 }) => ({ name: path, digest: { sha256 } }));
  return Buffer.from(JSON.stringify({ _type: 'https://in-toto.io/Statement/v1', subject, ...claim }));
}

/** DSSE signs this encoding, so that a payload cannot be presented as another type. */
function preAuthenticationEncoding(payload: Buffer): Buffer {
  const header = `DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `;
  return Buffer.concat([Buffer.from(header), payload]);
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

export function signedEnvelope(files: Files, claim: Claim, key: KeyObject): Buffer {
  const statement = statementOf(files, claim);
  return envelopeOf(statement, keyIdOf(key), sign(null, preAuthenticationEncoding(statement), key));
}
