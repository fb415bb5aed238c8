import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import { Link, Route, Router, Switch } from "wouter";
import { CredentialsPage } from "./access/credentials-page.tsx";
import { KeysPage } from "./access/keys-page.tsx";
import { SigningSecretsPage } from "./access/signing-secrets-page.tsx";
import { AlertsPage } from "./alerts/alerts-page.tsx";
import { DASHBOARD_PATH } from "./api/addresses.ts";
import { createQueryClient } from "./api/query-client.ts";
import { session } from "./api/session.ts";
import { AuditPage } from "./audit/audit-page.tsx";
import { ExecutionsPage } from "./executions/executions-page.tsx";
import { OverviewPage } from "./overview/overview-page.tsx";
import { PausesPage } from "./pauses/pauses-page.tsx";
import { PoliciesPage } from "./policies/policies-page.tsx";
import { SchedulePage } from "./schedule/schedule-page.tsx";
import { Layout } from "./shell/layout.tsx";
import { SignIn } from "./shell/sign-in.tsx";
import { TriggerPage } from "./triggers/trigger-page.tsx";
import { TriggersPage } from "./triggers/triggers-page.tsx";
import { Page } from "./ui/page.tsx";
import { useStore } from "./ui/store.ts";

function SignedIn(): ReactElement {
  const [queryClient] = useState(createQueryClient);
  return (
    <QueryClientProvider client={queryClient}>
      <Router base={DASHBOARD_PATH}>
        <Layout>
          <Switch>
            <Route path="/" component={OverviewPage} />
            <Route path="/triggers" component={TriggersPage} />
            <Route path="/triggers/:id">{({ id }) => <TriggerPage id={id} />}</Route>
            <Route path="/executions" component={ExecutionsPage} />
            <Route path="/policies" component={PoliciesPage} />
            <Route path="/pauses" component={PausesPage} />
            <Route path="/credentials" component={CredentialsPage} />
            <Route path="/alerts" component={AlertsPage} />
            <Route path="/audit" component={AuditPage} />
            <Route path="/schedule" component={SchedulePage} />
            <Route path="/keys" component={KeysPage} />
            <Route path="/signing-secrets" component={SigningSecretsPage} />
            <Route>
              <Page title="No such page" summary={<Link href="/">Go to the overview</Link>} />
            </Route>
          </Switch>
        </Layout>
      </Router>
    </QueryClientProvider>
  );
}

export function App(): ReactElement {
  const { apiKey, notice } = useStore(session);
  // A new key starts afresh, so that nothing of one project is ever shown under another.
  return apiKey === undefined ? <SignIn notice={notice} /> : <SignedIn key={apiKey} />;
}
