import { PageHeader } from '../../components/page-header.tsx';
import { Page } from '../shell/page.tsx';
import { ModeMenu, useChosenMode } from './mode-menu.tsx';
import { ProposalList } from './proposal-list.tsx';

export function ProposalsPage() {
  return (
    <Page title="Proposals">
      <PageHeader title="Proposals for the policy" actions={<ModeMenu />} />
      <ProposalList mode={useChosenMode()} />
    </Page>
  );
}
