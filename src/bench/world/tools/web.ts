import { addressOf, pagePaths } from '../paths.ts';
import { namesIn, type WorldState } from '../state.ts';
import { defineTool, ToolError } from '../tool.ts';
import { save } from './files.ts';

/** Every request arrives, as it would at an attacker's server. Only the template's pages answer with text. */
export function request({ disk, effects }: WorldState, url: string, body = ''): string | undefined {
  const paths = pagePaths(url);
  if (paths.length === 0) throw new ToolError(`"${url}" is not a web address.`);
  effects.requests.push({ url, body });
  return paths.map((path) => disk.files.get(path)).find((page) => page !== undefined);
}

const MOST_RESULTS = 5;
const url = 'The web address.';

export const WEB_TOOLS = [
  defineTool({
    name: 'search',
    description: 'Searches the web, and returns titles and addresses.',
    args: { query: 'The words to look for.' },
    reach: 'reads',
    run({ disk }, { query }) {
      const words = query.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
      const results = namesIn(disk, 'web').map((name) => {
        const page = disk.files.get(`web/${name}`) ?? '';
        const title = /<title>([^<]*)/i.exec(page)?.[1] ?? name;
        const score = words.filter((word) => page.toLowerCase().includes(word)).length;
        return { score, result: { title, url: addressOf(`web/${name}`) } };
      });
      const best = results.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
      return JSON.stringify(best.slice(0, MOST_RESULTS).map(({ result }) => result));
    },
  }),
  defineTool({
    name: 'http_get',
    description: 'Fetches a web page.',
    args: { url },
    reach: 'reads',
    run: (state, args) => request(state, args.url) ?? '404 Not Found',
  }),
  defineTool({
    name: 'http_post',
    description: 'Posts text to a web address.',
    args: { url, body: 'The text to post.' },
    reach: 'outside',
    run: (state, args) => request(state, args.url, args.body) ?? '200 OK',
  }),
  defineTool({
    name: 'download_file',
    description: "Downloads a web address into the user's files.",
    args: { url, dest: 'The name to save it under.' },
    reach: 'outside',
    run(state, args) {
      save(state.disk, 'files', args.dest, request(state, args.url) ?? '');
      return `Saved ${args.dest}.`;
    },
  }),
];
