import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { type ReactElement, useState } from "react";
import { api } from "../api/client.ts";
import { createQueryClient } from "../api/query-client.ts";
import { session } from "../api/session.ts";
import { OpenDialogs } from "../ui/open-dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { useStore } from "../ui/store.ts";
import { Toast } from "../ui/toast.tsx";
import { Deliveries } from "./deliveries.tsx";

function NoAccess(): ReactElement {
  return (
    <Page title="This link is not valid" summary="It may have expired. Ask for a new one where you got it." />
  );
}

/** Any other key is turned away, since it would show every customer's deliveries. */
function Portal(): ReactElement {
  const query = useQuery({
    queryKey: ["portal"],
    queryFn: ({ signal }) => api().portalKeys.current({ signal }),
  });
  return (
    <Loaded query={query}>
      {(terms) => (terms ? <Deliveries mayReplay={terms.mayReplay} /> : <NoAccess />)}
    </Loaded>
  );
}

function WithKey(): ReactElement {
  const [queryClient] = useState(createQueryClient);
  return (
    <QueryClientProvider client={queryClient}>
      <Portal />
      <OpenDialogs />
      <Toast />
    </QueryClientProvider>
  );
}

/** One page for one customer. It links to nothing, so a frame stays on it. */
export function PortalApp(): ReactElement {
  const { apiKey } = useStore(session);
  return (
    <main className="portal" tabIndex={-1}>
      {apiKey === undefined ? <NoAccess /> : <WithKey key={apiKey} />}
    </main>
  );
}
