import type { ReactElement, ReactNode } from "react";

export interface ClashRow {
  name: string;
  theirs: ReactNode;
  yours: ReactNode;
}

/** The fields in which two people's edits differ. */
export function Clash({ rows }: { rows: ClashRow[] }): ReactElement {
  return (
    <dl className="facts inset clash">
      {rows.map(({ name, theirs, yours }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <div>
              <span className="muted">Theirs</span> {theirs}
            </div>
            <div>
              <span className="muted">Yours</span> {yours}
            </div>
          </dd>
        </div>
      ))}
    </dl>
  );
}
