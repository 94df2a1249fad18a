// Finds and hides secrets.

export { hadSecretInFormat1 } from './bundle-format-1.ts';
export { isSecretFlag, maskCommandPart } from './command-line.ts';
export { findSecrets, hideCertainSecrets, hideLikelySecrets } from './find-secrets.ts';
export { createValueHider } from './hide-values.ts';
export { isSecretName, isSecretVariable, namesSecretSource, SECRET_NAME_PART } from './names.ts';
export { PRIVATE_KEY_HEADER } from './patterns.ts';
export { createRedactor, type Mask, type Redactor } from './redactor.ts';
export { HIDDEN_SECRET, SECRET_PLACEHOLDER } from './secret.ts';
export { probeFor, SecretFilter } from './secret-filter.ts';
export { findKey, isSecretKey } from './secret-keys.ts';
export { hideUnusualWords } from './unusual-words.ts';
