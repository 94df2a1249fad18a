import { readFile } from 'node:fs/promises';
import { Hono } from 'hono';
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
}

const ASSETS = { 'console.js': 'text/javascript', 'console.css': 'text/css', 'console.svg': 'image/svg+xml' };
const PUBLIC_PAGES = ['/', '/agents', '/agent/*', '/audits/*'];
const PAGES = [...PUBLIC_PAGES, '/runs/*', '/compare', '/replay', '/live', '/sessions/*'];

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

/** Every page is the same document. It holds no data, which the script gets from the API. */
export function consoleRoutes(info: ConsoleInfo): Hono {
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
  for (const path of info.isPublic ? PUBLIC_PAGES : PAGES) app.get(path, pageHeaders, (c) => c.html(page));
  for (const [name, type] of Object.entries(ASSETS))
    app.get(`/${name}`, pageHeaders, etag(), async (c) =>
      c.body(await readFile(packageFile('dist', name), 'utf8'), 200, {
        'content-type': `${type}; charset=utf-8`,
        'cache-control': 'no-cache',
      }),
    );
  return app;
}
