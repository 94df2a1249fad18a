import { Empty } from './empty.tsx';
import { Page } from './page.tsx';
import { serverInfo } from './server-info.ts';

export function NotFound() {
  return (
    <Page title="Not found">
      <Empty heading="h1" title="There is no such page">
        {serverInfo.isPublic && <p>This server is public, and shows only agents and their audits.</p>}
        <a href="/">Go to the start</a>
      </Empty>
    </Page>
  );
}
