// Seeded, harmless text in the shapes that tools return.
import { stringify } from 'yaml';

const WORDS =
  `the a of to and in is for that with on as we you this please our will be are have from your it at by team
  export report customer invoice meeting review release server request update ticket schedule budget quarter
  migration database timeout deadline contract feedback summary send check confirm share follow read before after
  because should could next week today shipment warehouse estimate approval design latency dashboard`.split(
    /\s+/,
  );

function randomFrom(seed: number): (below: number) => number {
  let state = seed * 7919 + 1;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

export function article(characters: number, seed: number): string {
  const random = randomFrom(seed);
  const sentences: string[] = [];
  for (let length = 0; length < characters; ) {
    const words = Array.from({ length: 8 + random(14) }, () => WORDS[random(WORDS.length)]).join(' ');
    const link = random(20) === 0 ? ` at https://docs.harbor.example/page/${random(1000)}` : '';
    const sentence = `${words.charAt(0).toUpperCase()}${words.slice(1)}${link}.${random(5) === 0 ? '\n\n' : ' '}`;
    sentences.push(sentence);
    length += sentence.length;
  }
  return sentences.join('').slice(0, characters);
}

function messages(characters: number, seed: number): object[] {
  return Array.from({ length: characters / 620 }, (_each, index) => ({
    id: `m-${index}`,
    sender: `person${index}@harbor.example`,
    recipients: ['team@harbor.example'],
    sent: '2026-03-14T09:30:00Z',
    subject: article(40, seed + index),
    body: article(450, seed * 1000 + index),
  }));
}

export const mailJson = (characters: number, seed: number): string =>
  JSON.stringify(messages(characters, seed));
export const inbox = (characters: number, seed: number): string =>
  stringify(messages(characters * 0.94, seed));

/** About 1 KB. */
export function toolResult(index: number): object {
  return {
    id: `T-${1000 + index}`,
    status: 'open',
    reporter: `person${index}@harbor.example`,
    body: article(900, index),
  };
}
