import { readFile } from 'node:fs/promises';
import { type Context, Hono } from 'hono';
import { accepts } from 'hono/accepts';
import { etag } from 'hono/etag';
import { html } from 'hono/html';
import { secureHeaders } from 'hono/secure-headers';
import { packageFile } from '../util/files/index.ts';

/** What the console knows before anyone has signed in. */
export interface ConsoleInfo {
  version: string;
  isPublic: boolean;
  hasChain: boolean;
  hasToken: boolean;
  /** A regular expression for the paths that have a page. */
  pagePaths: string;
}

const ASSETS = { 'console.js': 'text/javascript', 'console.css': 'text/css', 'console.svg': 'image/svg+xml' };

const NAME = '[^/]+';
/** An id in a registry, which counts from 1. */
const ID = '0*[1-9]\\d{0,13}';
const INDEX = '\\d{1,14}';
const PUBLIC_PAGES = [
  '',
  '/agents',
  `/agent/${ID}`,
  `/agent/${ID}/audits/${ID}(/${INDEX})?`,
  `/audits/${NAME}`,
];
const PAGES = [
  ...PUBLIC_PAGES,
  '/runs',
  `/runs/${NAME}`,
  `/runs/${NAME}/trials(/${INDEX})?`,
  '/compare',
  '/replay',
  '/live',
  '/proposals',
  `/sessions/${NAME}`,
];
/** These never answer with a page, even to a browser. */
const PATHS_FOR_PROGRAMS = /^\/(?:api|v1|metrics|healthz|readyz)(?:\/|$)/;

const SELF = ["'self'"];
const NONE = ["'none'"];

/** Only the console's own script can run, nothing loads from another origin, and no other page can frame it. */
const pageHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
  },
  xFrameOptions: 'DENY',
  // HSTS is left to whoever puts TLS in front of the server.
  strictTransportSecurity: false,
  // Browsers log an error for these over plain HTTP.
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
});

/** Whether a person opened this address in a browser, and so should not be shown JSON. */
export function wantsPage(c: Context): boolean {
  const supports = ['application/json', 'text/html'];
  const type = accepts(c, { header: 'Accept', supports, default: 'application/json' });
  return type === 'text/html' && !PATHS_FOR_PROGRAMS.test(c.req.path);
}

/** Every page is the same document. It holds no data, which the script gets from the API. */
export function consoleRoutes(server: Omit<ConsoleInfo, 'pagePaths'>): Hono {
  const pagePaths = new RegExp(`^(${(server.isPublic ? PUBLIC_PAGES : PAGES).join('|')})/?$`);
  const info: ConsoleInfo = { ...server, pagePaths: pagePaths.source };
  const page = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Mantlet</title>
<link rel="icon" href="/console.svg">
<link rel="stylesheet" href="/console.css">
<script defer src="/console.js"></script>
</head>
<body>
<div id="root" data-info="${JSON.stringify(info)}"></div>
<noscript>The console needs JavaScript. /api/v1/openapi.json describes the same data.</noscript>
</body>
</html>
`;
  const app = new Hono();
  for (const [name, type] of Object.entries(ASSETS))
    app.get(`/${name}`, pageHeaders, etag(), async (c) =>
      c.body(await readFile(packageFile('dist', name), 'utf8'), 200, {
        'content-type': `${type}; charset=utf-8`,
        'cache-control': 'no-cache',
      }),
    );
  return app.get('*', pageHeaders, (c) => {
    if (pagePaths.test(c.req.path)) return c.html(page);
    c.header('vary', 'Accept');
    return wantsPage(c) ? c.html(page, 404) : c.notFound();
  });
}
