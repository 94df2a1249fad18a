/** The name of the defense that is Mantlet's own guard. */
export const GUARD = 'mantlet';
const LAYERS = ['inform', 'verify', 'constrain', 'correct', 'memory'] as const;

/** The layer that each ablated defense lacks, by the defense's name. */
export const ABLATIONS = new Map(LAYERS.map((layer) => [`${GUARD}-no-${layer}`, layer]));
