import { createRoute, type OpenAPIHono, z } from '@hono/zod-openapi';
import {
  type Catalog,
  catalogIn,
  checkVersions,
  type Kind,
  profileSchema,
  remoteTargetSchema,
  type Saved,
  soundDialogueSchema,
} from '../../bench/index.ts';
import { Refusal } from '../../util/http/index.ts';
import { plainName } from '../../util/index.ts';
import { createRouter, forApprover, type GateOptions } from '../router.ts';
import { body, FAILURES, idParameter, pageOf, pageQuery, returns } from '../schemas.ts';

type Item = z.ZodType<{ id?: string; name: string }>;

const KINDS: [kind: Kind, noun: string, schema: Item][] = [
  ['cases', 'Case', soundDialogueSchema],
  ['targets', 'Target', remoteTargetSchema],
  ['profiles', 'Profile', profileSchema],
];

async function found<Name extends Kind>(catalog: Catalog, kind: Name, id: string): Promise<Saved<Name>> {
  const item = await catalog.get(kind, id);
  if (item) return item;
  throw new Refusal(
    404,
    'not_found',
    `That id is not among the saved ${kind}.`,
    `GET /api/v1/${kind} lists them.`,
  );
}

function routesFor(
  catalog: Catalog,
  secret: string,
  [kind, noun, schema]: (typeof KINDS)[number],
): OpenAPIHono {
  const savedItem = z
    .looseObject({ id: z.string(), name: z.string() })
    .openapi(`Saved${noun}`, { description: 'As it was given, with its id and defaults' });
  const route = <Method extends string, Path extends string>(
    method: Method,
    path: Path,
    verb: string,
    summary: string,
  ) => ({
    method,
    path: `/${kind}${path}` as `/${Kind}${Path}`,
    operationId: verb + noun + (verb === 'list' ? 's' : ''),
    summary,
    tags: ['Catalog'],
    ...forApprover(secret),
  });
  const params = idParameter;
  const one = returns(`The ${noun.toLowerCase()}`, savedItem);
  const list = createRoute({
    ...route('get', '', 'list', `The saved ${kind}`),
    request: { query: pageQuery },
    responses: returns('A page of them', pageOf(savedItem)),
  });
  const add = createRoute({
    ...route('post', '', 'add', 'Save a new one. Without an id, its name gives one'),
    request: { body: body(schema) },
    responses: returns('It', savedItem, 201),
  });
  const get = createRoute({
    ...route('get', '/{id}', 'get', 'One of them'),
    request: { params },
    responses: one,
  });
  const put = createRoute({
    ...route('put', '/{id}', 'put', 'Save one under this id, new or not'),
    request: { params, body: body(schema) },
    responses: one,
  });
  const remove = createRoute({
    ...route('delete', '/{id}', 'delete', 'Delete one. Runs keep their copy'),
    request: { params },
    responses: { 204: { description: 'It is gone' }, ...FAILURES },
  });

  return createRouter()
    .openapi(list, async (c) =>
      c.json({ ...(await catalog.list(kind, c.req.valid('query'))), ...c.req.valid('query') }, 200),
    )
    .openapi(get, async (c) => c.json(await found(catalog, kind, c.req.valid('param').id), 200))
    .openapi(add, async (c) => {
      const given = c.req.valid('json');
      const item = { ...given, id: given.id ?? plainName(given.name) };
      if (await catalog.add(kind, item as Saved<Kind>)) return c.json(item, 201);
      throw new Refusal(409, 'conflict', 'That id is taken.', 'Give another, or replace it with PUT.');
    })
    .openapi(put, async (c) => {
      const item = { ...c.req.valid('json'), id: c.req.valid('param').id };
      if ((c.req.valid('json').id ?? item.id) !== item.id)
        throw new Refusal(400, 'invalid_request', 'The id in the body is not the one in the path.');
      await catalog.put(kind, item as Saved<Kind>);
      return c.json(item, 200);
    })
    .openapi(remove, async (c) => {
      await catalog.delete(kind, (await found(catalog, kind, c.req.valid('param').id)).id);
      return c.body(null, 204);
    });
}

/** A target makes this server send requests, so only the approver may save one. */
export function catalogRoutes({ store, environment, approverSecret }: GateOptions): OpenAPIHono {
  const catalog = catalogIn(store);
  const health = z.object({ target: z.string(), reachable: z.boolean(), error: z.string().optional() });
  const check = createRoute({
    method: 'post',
    path: '/targets/{id}/check',
    operationId: 'checkTarget',
    summary: 'Ask each version of a target whether it is ready',
    tags: ['Catalog'],
    ...forApprover(approverSecret),
    request: { params: idParameter },
    responses: returns('Their health', z.object({ versions: z.array(health) })),
  });
  const router = createRouter().openapi(check, async (c) => {
    const target = await found(catalog, 'targets', c.req.valid('param').id);
    return c.json({ versions: await checkVersions(target, environment) }, 200);
  });
  for (const kind of KINDS) router.route('/', routesFor(catalog, approverSecret, kind));
  return router;
}
