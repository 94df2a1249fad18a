export { hadSecretInFormat1 } from './bundle-format-1.ts';
export { isSecretFlag, maskCommandPart } from './command-line.ts';
export { findSecrets, hideLikelySecrets, hideUnmistakableSecrets } from './find-secrets.ts';
export { isSecretName, isSecretVariable, NAME_PART, namesSecretSource } from './names.ts';
export { createRedactor, type Mask, type Redactor } from './redactor.ts';
export { HIDDEN, PLACEHOLDER } from './secret.ts';
export { probeFor, SecretFilter } from './secret-filter.ts';
export { PRIVATE_KEY_HEADING } from './shapes.ts';
export { hideUnusualWords } from './unusual-words.ts';
