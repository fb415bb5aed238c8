import type { ReactElement } from "react";

const PATHS = {
  overview: "M3 13V8M8 13V3M13 13V6",
  clock: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12ZM8 5v3l2 1.5",
  send: "M14 2 7 9M14 2l-4.5 12L7 9 2 6.5Z",
  sliders: "M2 5h7M12 5h2M2 11h2M7 11h7M10.5 3v4M5.5 9v4",
  key: "M5.5 13.5a3 3 0 1 0 0-6 3 3 0 0 0 0 6ZM7.7 8.3 13.5 2.5M11.5 4.5l2 2",
  shield: "M8 2 3 4v4c0 3 2 5 5 6 3-1 5-3 5-6V4ZM6 8l1.5 1.5L10 6.5",
  pause: "M5.5 3v10M10.5 3v10",
  lock: "M3.5 7.5h9v6h-9ZM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  bell: "M3 11.5h10L11.8 10V6.5a3.8 3.8 0 0 0-7.6 0V10ZM6.8 13.8h2.4",
  list: "M6 4h7.5M6 8h7.5M6 12h7.5M2.5 4h.5M2.5 8h.5M2.5 12h.5",
  plus: "M8 3v10M3 8h10",
  replay: "M2.8 6.5A5.4 5.4 0 1 1 3 10.2M2.5 3v3.5H6",
  repeat: "M3 7.5V7a2.5 2.5 0 0 1 2.5-2.5H13l-2-2M13 8.5V9a2.5 2.5 0 0 1-2.5 2.5H3l2 2",
  chevron: "m6 4 4 4-4 4",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M6 6h7.5v7.5H6ZM3.5 10h-1V2.5H10v1",
  check: "m3 8.5 3.2 3L13 4.5",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactElement {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
