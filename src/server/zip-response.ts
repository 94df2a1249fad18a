import { type Files, zipOf } from '../signing/index.ts';
import { FAILURES } from './schemas.ts';

export const RETURNS_ZIP = {
  200: {
    description: "A ZIP file of the bundle's folder",
    content: { 'application/zip': { schema: { type: 'string', format: 'binary' } as const } },
  },
  ...FAILURES,
};

export function zipResponse(name: string, files: Files): Response {
  const folder = name.replace(/[^\w-]/g, '_');
  const headers = {
    'content-type': 'application/zip',
    'content-disposition': `attachment; filename="${folder}.zip"`,
  };
  return new Response(zipOf(folder, files), { headers });
}
