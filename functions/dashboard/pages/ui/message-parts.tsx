import type { ReactElement } from "react";
import { CopyButton } from "./copy-button.tsx";

interface TextBlockProps {
  name: string;
  note?: string;
  text: string;
}

/** Text exactly as it came: reformatting JSON would round its large numbers. */
export function TextBlock({ name, note, text }: TextBlockProps): ReactElement {
  return (
    <figure className="text-block">
      <figcaption>
        {name}
        <span className="note">{note}</span>
        {text !== "" && <CopyButton text={text} what={name.toLowerCase()} />}
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: long text scrolls, which takes the focus */}
      <pre tabIndex={0} className={text === "" ? "muted" : undefined}>
        {text === "" ? "(none)" : text}
      </pre>
    </figure>
  );
}

export function HeaderBlock({
  name,
  headers,
}: {
  name: string;
  headers: Record<string, string>;
}): ReactElement {
  const lines = Object.entries(headers).map(([header, value]) => `${header}: ${value}`);
  return <TextBlock name={name} text={lines.join("\n")} />;
}

export function TraceId({ id }: { id: string }): ReactElement {
  return (
    <>
      <span className="mono">{id}</span> <CopyButton text={id} what="trace id" />
    </>
  );
}
