import type { ReactElement, ReactNode } from "react";
import type { Key } from "../../../../shared/contract/replies.ts";
import { useProject } from "../api/queries.ts";
import { Empty, Loaded } from "../ui/states.tsx";

interface AdminOnlyProps {
  /** What is managed here, such as "API keys". */
  subject: string;
  verb?: string;
  children(ownKey: Key): ReactNode;
}

export function AdminOnly({ subject, verb = "manage", children }: AdminOnlyProps): ReactElement {
  return (
    <Loaded query={useProject()}>
      {({ key }) =>
        key.role === "admin" ? (
          children(key)
        ) : (
          <div className="panel">
            <Empty title={`Only an admin key can ${verb} ${subject}`}>
              You are signed in with a {key.role} key. Sign out and use an admin key: a project's first key is
              one.
            </Empty>
          </div>
        )
      }
    </Loaded>
  );
}
