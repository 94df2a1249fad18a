import { PolicyDigest } from '../../components/policy-digest.tsx';
import { UntrustedText } from '../../components/untrusted-text.tsx';
import { useApi } from './api.ts';
import '../../components/notice.css';

const POLICY_POLL_MS = 2000;

/** Shown on every page until the file is valid again, since whoever edited it may believe that the edit applies. */
export function PolicyNotice() {
  const { data } = useApi<{ digest: string; mode: string; error?: string }>('/policy/status', {
    every: POLICY_POLL_MS,
  });
  if (!data?.error) return null;
  return (
    <div className="notice" data-tone="bad" role="alert">
      <strong>The latest edit of the policy was rejected</strong>
      <p>
        <UntrustedText text={data.error} />
      </p>
      <p>
        Until the file is corrected, the last good policy applies: <PolicyDigest digest={data.digest} />, in{' '}
        {data.mode} mode.
      </p>
    </div>
  );
}
