import { forApprover } from '../router.ts';

/** Returns a function that describes one route under an OpenAPI tag. Only the approver may call such a route. */
export function approverRoutes(tag: string, secret: string) {
  return <Method extends string, Path extends string>(
    method: Method,
    path: Path,
    operationId: string,
    summary: string,
  ) => ({ method, path, operationId, summary, tags: [tag], ...forApprover(secret) });
}
