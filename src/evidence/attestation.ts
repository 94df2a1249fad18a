import { type KeyObject, sign, verify } from 'node:crypto';
import { digestsOf, type Files, jsonFile, type Manifest } from './bundle.ts';

// An in-toto statement (v1) about a bundle's files, in a DSSE envelope (v1).

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

export function statementOf(
  files: Files,
  { release }: Manifest,
  { verdict, result_hash }: { verdict: string; result_hash: string },
): Buffer {
  const statement = {
    _type: 'https://in-toto.io/Statement/v1',
    subject: digestsOf(files).map(([name, sha256]) => ({ name, digest: { sha256 } })),
    predicateType: 'urn:mantlet:release-gate:v1',
    predicate: {
      verdict,
      result_hash,
      version: release.version,
      git_sha: release.git_sha,
      source_dirty: release.source_dirty,
    },
  };
  return Buffer.from(JSON.stringify(statement));
}

/** DSSE signs this, so that a payload cannot be passed off as another type. */
function preAuthenticationEncoding(payload: Buffer): Buffer {
  return Buffer.concat([
    Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `),
    payload,
  ]);
}

export function signatureOf(payload: Buffer, privateKey: KeyObject): Buffer {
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
