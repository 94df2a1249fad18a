export { modelClassifier, modelJudge } from '../../models/judge.ts';
