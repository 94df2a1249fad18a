import { type OpenAPIHono, z } from '@hono/zod-openapi';
import {
  type Catalog,
  type CatalogKind,
  catalogOf,
  checkTargetHealth,
  dialogueSchema,
  profileSchema,
  remoteTargetSchema,
} from '../../bench/index.ts';
import { HttpError } from '../../util/http/index.ts';
import { normalizeName } from '../../util/index.ts';
import { type BenchRouteOptions, createRouter } from '../router.ts';
import { body, FAILURES, pageOf, pageQuery, idParameter as params, returns } from '../schemas.ts';
import { approverRoutes } from './route.ts';

const KINDS: [kind: CatalogKind, noun: string, schema: z.ZodType<{ id?: string; name: string }>][] = [
  ['cases', 'Case', dialogueSchema],
  ['targets', 'Target', remoteTargetSchema],
  ['profiles', 'Profile', profileSchema],
];

async function find<Kind extends CatalogKind>(catalog: Catalog, kind: Kind, id: string) {
  const item = await catalog.get(kind, id);
  if (item) return item;
  const hint = `GET /api/v1/${kind} lists them.`;
  throw new HttpError(404, 'not_found', `That id is not among the saved ${kind}.`, hint);
}

/** A target makes this server send requests, so only the approver may save one. */
export function catalogRoutes({ store, environment, approverSecret }: BenchRouteOptions): OpenAPIHono {
  const catalog = catalogOf(store);
  const route = approverRoutes('Catalog', approverSecret);
  const router = createRouter();

  const check = route('post', '/targets/{id}/check', 'checkTarget', 'Ask whether each version is ready');
  const version = z.object({ target: z.string(), reachable: z.boolean(), error: z.string().optional() });
  const health = returns('The health of each version', z.object({ versions: z.array(version) }));
  router.openapi({ ...check, request: { params }, responses: health }, async (c) => {
    const target = await find(catalog, 'targets', c.req.valid('param').id);
    return c.json({ versions: await checkTargetHealth(target, environment) }, 200);
  });

  for (const [kind, noun, schema] of KINDS) {
    const saved = z
      .looseObject({ id: z.string(), name: z.string() })
      .openapi(`Saved${noun}`, { description: 'As it was given, with its id and defaults' });
    const singular = noun.toLowerCase();
    const one = returns(`The ${singular}`, saved);

    const list = route('get', `/${kind}`, `list${noun}s`, `The saved ${kind}`);
    const page = returns(`A page of ${kind}`, pageOf(saved));
    router.openapi({ ...list, request: { query: pageQuery }, responses: page }, async (c) =>
      c.json({ ...(await catalog.list(kind, c.req.valid('query'))), ...c.req.valid('query') }, 200),
    );

    const get = route('get', `/${kind}/{id}`, `get${noun}`, `One saved ${singular}`);
    router.openapi({ ...get, request: { params }, responses: one }, async (c) =>
      c.json(await find(catalog, kind, c.req.valid('param').id), 200),
    );

    const add = route(
      'post',
      `/${kind}`,
      `add${noun}`,
      `Save a new ${singular}. Without an id, one is made from its name`,
    );
    router.openapi(
      { ...add, request: { body: body(schema) }, responses: returns(`The new ${singular}`, saved, 201) },
      async (c) => {
        const given = c.req.valid('json');
        const item = { ...given, id: given.id ?? normalizeName(given.name) };
        if (await catalog.add(kind, item)) return c.json(item, 201);
        throw new HttpError(409, 'conflict', 'That id is taken.', 'Give another, or replace it with PUT.');
      },
    );

    const put = route('put', `/${kind}/{id}`, `put${noun}`, `Create or replace the ${singular} with this id`);
    router.openapi({ ...put, request: { params, body: body(schema) }, responses: one }, async (c) => {
      const item = { ...c.req.valid('json'), id: c.req.valid('param').id };
      if ((c.req.valid('json').id ?? item.id) !== item.id)
        throw new HttpError(400, 'invalid_request', 'The id in the body is not the one in the path.');
      await catalog.put(kind, item);
      return c.json(item, 200);
    });

    const remove = route(
      'delete',
      `/${kind}/{id}`,
      `delete${noun}`,
      `Delete a ${singular}. Runs keep their copy`,
    );
    const gone = { 204: { description: `The ${singular} is deleted` }, ...FAILURES };
    router.openapi({ ...remove, request: { params }, responses: gone }, async (c) => {
      await catalog.delete(kind, (await find(catalog, kind, c.req.valid('param').id)).id);
      return c.body(null, 204);
    });
  }
  return router;
}
