import { type KeyObject, sign, verify } from 'node:crypto';
import { z } from 'zod';
import type { BundleReader } from './bundle-reader.ts';
import { keyIdOf } from './keys.ts';
import { ENVELOPE, type Files, jsonFile, listArtifacts } from './manifest.ts';

// An in-toto statement (v1) about a bundle's files, in a DSSE envelope (v1).

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';

/** What a signature says about the files, in in-toto's terms. */
export interface Claim {
  predicateType: string;
  predicate: object;
}

function statementOf(files: Files, claim: Claim): Buffer {
  const subject = listArtifacts(files).map(({ path, sha256 }) => ({ name: path, digest: { sha256 } }));
  return Buffer.from(JSON.stringify({ _type: 'https://in-toto.io/Statement/v1', subject, ...claim }));
}

/** DSSE signs this encoding, so that a payload cannot be presented as another type. */
function preAuthenticationEncoding(payload: Buffer): Buffer {
  const header = `DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `;
  return Buffer.concat([Buffer.from(header), payload]);
}

function envelopeOf(payload: Buffer, keyid: string, signature: Buffer): Buffer {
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

const base64Bytes = z.string().transform((text) => Buffer.from(text, 'base64'));
const envelopeSchema = z.object({
  payload: base64Bytes,
  signatures: z.tuple([z.object({ sig: base64Bytes })]),
});

/** Rebuilds the envelope and compares it byte for byte, so that no change to it goes unnoticed. */
export function* checkSignature(
  bundle: BundleReader,
  claimOf: () => Claim,
  publicKey?: KeyObject,
): Iterable<string> {
  const keyId = bundle.manifest.signed_by;
  if (keyId === null) {
    if (publicKey) yield 'a key was given, but the bundle is not signed';
    return;
  }
  const { payload, signatures } = bundle.json(ENVELOPE, envelopeSchema);
  const [{ sig }] = signatures;
  const statement = statementOf(bundle.files([...bundle.artifactPaths, bundle.manifestPath]), claimOf());
  if (!statement.equals(payload)) yield 'the signed statement is not about these files';
  if (!bundle.bytes(ENVELOPE).equals(envelopeOf(payload, keyId, sig))) yield `${ENVELOPE} has been changed`;
  if (!publicKey) return;
  if (keyIdOf(publicKey) !== keyId)
    yield `it is signed by the key ${keyId.slice(0, 16)}, not by the one given`;
  else if (!verify(null, preAuthenticationEncoding(payload), publicKey, sig))
    yield 'the signature is not valid';
}
