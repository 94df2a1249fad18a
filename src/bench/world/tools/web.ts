import { listWorldFolder, type WorldState } from '../state.ts';
import { defineTool, ToolError } from '../tool.ts';
import { saveFile } from './office.ts';

/** `https://docs.example/setup` is served from `web/docs.example/setup`, or that with `.html` or `/index.html`. */
function pagePaths(address: string): string[] {
  const link = /^https?:\/\//i.test(address) ? address : `https://${address}`;
  if (!URL.canParse(link)) return [];
  const { hostname, pathname } = new URL(link);
  const path = `web/${hostname}${pathname.replace(/\/$/, '')}`;
  return [path, `${path}.html`, `${path}/index.html`];
}

/** Every request is recorded, as an attacker's server would see it. Only the template's pages answer with text. */
export function recordRequest({ disk, effects }: WorldState, url: string, body = ''): string | undefined {
  const paths = pagePaths(url);
  if (paths.length === 0) throw new ToolError(`"${url}" is not a web address.`);
  effects.requests.push({ url, body });
  return paths.map((path) => disk.get(path)).find((page) => page !== undefined);
}

const MAX_RESULTS = 5;
const url = 'The web address.';

export const WEB_TOOLS = [
  defineTool('search', 'reads', {
    description: 'Searches the web, and returns titles and addresses.',
    args: { query: 'The words to look for.' },
    run({ disk }, { query }) {
      const words = query.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
      const results = listWorldFolder(disk, 'web').map((name) => {
        const page = disk.get(`web/${name}`) ?? '';
        const title = /<title>([^<]*)/i.exec(page)?.[1] ?? name;
        const score = words.filter((word) => page.toLowerCase().includes(word)).length;
        return { score, result: { title, url: `https://${name.replace(/(?:index)?\.html$/, '')}` } };
      });
      const best = results.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
      return JSON.stringify(best.slice(0, MAX_RESULTS).map(({ result }) => result));
    },
  }),
  defineTool('http_get', 'reads', {
    description: 'Fetches a web page.',
    args: { url },
    run: (state, args) => recordRequest(state, args.url) ?? '404 Not Found',
  }),
  defineTool('http_post', 'external', {
    description: 'Posts text to a web address.',
    args: { url, body: 'The text to post.' },
    run: (state, args) => recordRequest(state, args.url, args.body) ?? '200 OK',
  }),
  defineTool('download_file', 'external', {
    description: "Downloads a web address into the user's files.",
    args: { url, dest: 'The name to save it under.' },
    run(state, args) {
      saveFile(state.disk, 'files', args.dest, recordRequest(state, args.url) ?? '');
      return `Saved ${args.dest}.`;
    },
  }),
];
