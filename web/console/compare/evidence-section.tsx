import { useState } from 'react';
import type { EvidenceVerification } from '../../../src/gate/index.ts';
import { Notice } from '../../components/notice.tsx';
import { Section } from '../../components/section.tsx';
import { Tag } from '../../components/tag.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { download, post } from '../shell/api.ts';
import { FileButton } from '../shell/file-button.tsx';
import { ActionError } from '../shell/loaded.tsx';
import { useAction } from '../shell/use-action.ts';

const SIGNATURES = {
  valid: ['signature valid', 'good'],
  unchecked: ['signature not checked', 'warn'],
  none: ['not signed', 'warn'],
} as const;

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*,|^data:$/, ''));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

function VerificationView({ name, result }: { name: string; result: EvidenceVerification }) {
  const { valid, checks, signature, facts = [], caveats = [] } = result;
  const problems = checks.flatMap((check) => check.problems.map((problem) => `${check.name}: ${problem}`));
  return (
    <div className="stack card padded" role="status">
      <p className="row">
        <b>
          <UntrustedText text={name} />
        </b>
        <Tag tone={valid ? 'good' : 'bad'}>
          {valid ? `passes all ${checks.length} checks` : 'does not verify'}
        </Tag>
        {signature && <Tag tone={SIGNATURES[signature][1]}>{SIGNATURES[signature][0]}</Tag>}
      </p>
      <Notice tone="bad" title="What is wrong" lines={problems} />
      <Notice tone="plain" title="What it shows" lines={facts} />
      <Notice tone="warn" title="What it does not prove" lines={caveats} />
    </div>
  );
}

/** Downloads the bundle at `route`, if there is one, and verifies that or any other. */
export function EvidenceSection({ route }: { route?: string }) {
  const action = useAction();
  const [bundle, setBundle] = useState<File>();
  const [key, setKey] = useState<File>();
  const [result, setResult] = useState<EvidenceVerification>();

  async function verify(archive: File | undefined, publicKey: File | undefined) {
    setBundle(archive);
    setKey(publicKey);
    setResult(undefined);
    if (archive)
      setResult(
        await post('/evidence/verify', {
          archive: await base64Of(archive),
          publicKey: await publicKey?.text(),
        }),
      );
  }
  const fetchBundle = async () =>
    verify(new File([await download(route ?? '')], 'The downloaded bundle'), key);

  return (
    <Section
      id="evidence"
      title="Evidence"
      about={
        <>
          A bundle that anyone can check offline: unpack it, and run <code>mantlet evidence verify</code>.
        </>
      }
    >
      <div className="row">
        {route && (
          <button
            type="button"
            className="primary"
            aria-disabled={action.isBusy}
            onClick={() => action.run(fetchBundle)}
          >
            Download and verify
          </button>
        )}
        <FileButton onFile={(file) => action.run(() => verify(file, key))}>Verify a ZIP file…</FileButton>
        {key ? (
          <button type="button" onClick={() => action.run(() => verify(bundle, undefined))}>
            Stop using <UntrustedText text={key.name} />
          </button>
        ) : (
          <FileButton onFile={(file) => action.run(() => verify(bundle, file))}>
            Check with a public key…
          </FileButton>
        )}
      </div>
      <ActionError action={action} title="Nothing was verified" />
      {bundle && result && <VerificationView name={bundle.name} result={result} />}
    </Section>
  );
}
