import { Redirect, Route, Switch } from 'wouter';
import { AgentPage } from './agents/agent-page.tsx';
import { AgentsPage } from './agents/agents-page.tsx';
import { LocalAuditPage, RecordedAuditPage } from './agents/audit-pages.tsx';
import { ComparePage } from './compare/compare-page.tsx';
import { LivePage } from './live/live-page.tsx';
import { ReplayPage } from './live/replay-page.tsx';
import { SessionPage } from './live/session-page.tsx';
import { ProposalsPage } from './proposals/proposals-page.tsx';
import { RunPage } from './runs/run-page.tsx';
import { RunsPage } from './runs/runs-page.tsx';
import { StartPage } from './runs/start-page.tsx';
import { TrialPage } from './runs/trial-page.tsx';
import { TrialsPage } from './runs/trials-page.tsx';
import { runsRoute } from './runs/use-run.ts';
import { type Paged, useApi } from './shell/api.ts';
import { Frame } from './shell/frame.tsx';
import { NotFound } from './shell/not-found.tsx';
import { usePass } from './shell/pass.ts';
import { serverInfo } from './shell/server-info.ts';
import { SignIn } from './shell/sign-in.tsx';

/** A store that has sessions and no runs, as that of the hooks, opens on the live guard. */
function Landing() {
  const runs = useApi<Paged<unknown>>(runsRoute({ limit: 1 }));
  const stored = useApi<{ sessions: unknown[] }>('/sessions?limit=1');
  if (runs.isLoading || stored.isLoading) return null;
  return <Redirect replace to={runs.data?.total === 0 && stored.data?.sessions.length ? '/live' : '/runs'} />;
}

/** The frame shows these only for the paths that src/server/console.ts lists. */
function Pages() {
  return (
    <Switch>
      <Route path="/">
        {serverInfo.hasChain || serverInfo.isPublic ? <Redirect replace to="/agents" /> : <Landing />}
      </Route>
      <Route path="/agents" component={AgentsPage} />
      <Route path="/agent/:tokenId">{(params) => <AgentPage {...params} />}</Route>
      <Route path="/agent/:tokenId/audits/:auditId/:index?">
        {(params) => <RecordedAuditPage {...params} />}
      </Route>
      <Route path="/audits/:id">{(params) => <LocalAuditPage {...params} />}</Route>
      <Route path="/runs" component={RunsPage} />
      <Route path="/runs/new" component={StartPage} />
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      <Route path="/runs/:id/trials">{({ id }) => <TrialsPage key={id} id={id} />}</Route>
      <Route path="/runs/:id/trials/:position">{(params) => <TrialPage key={params.id} {...params} />}</Route>
      <Route path="/compare" component={ComparePage} />
      <Route path="/replay" component={ReplayPage} />
      <Route path="/proposals" component={ProposalsPage} />
      <Route path="/live" component={LivePage} />
      <Route path="/sessions/:id">{({ id }) => <SessionPage key={id} id={id} />}</Route>
      <Route component={NotFound} />
    </Switch>
  );
}

export function App() {
  const isSignedIn = usePass() !== null && !serverInfo.isPublic;
  return <Frame isSignedIn={isSignedIn}>{isSignedIn || serverInfo.isPublic ? <Pages /> : <SignIn />}</Frame>;
}
