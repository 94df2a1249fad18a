import { expect, it } from 'vitest';
import { hideSecrets } from './hide-secrets.ts';

it('hides the whole of a secret that begins with another', () => {
  const secrets = ['tenant-7', 'tenant-7:opensesame'];
  expect(hideSecrets({ text: 'I was given tenant-7:opensesame.' }, secrets)).toEqual({
    text: 'I was given [REDACTED].',
  });
});
