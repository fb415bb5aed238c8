import { policyCovers } from "../rules/policy-resolution.ts";

export interface PauseRecord {
  id: string;
  /** A tag or a pattern. Without one, the whole project is paused. */
  tag?: string;
  until?: number;
  note?: string;
  version: string;
  createdAt: number;
}

/** The gate that triggers with no limited tag meet while their project is paused. No tag can have this name. */
export const PROJECT_GATE = "(project)";

export function lastsAt({ until = Infinity }: PauseRecord, time: number): boolean {
  return until > time;
}

export function namesTag(pause: PauseRecord, tag: string): boolean {
  return pause.tag !== undefined && tag !== PROJECT_GATE && policyCovers(pause.tag, tag);
}

export function coversGate(pause: PauseRecord, tag: string): boolean {
  return pause.tag === undefined || namesTag(pause, tag);
}

/** When the last pause of the tag or its project ends; undefined if there is none. */
export function pausedUntil(pauses: PauseRecord[], tag: string): number | undefined {
  const ends = pauses.filter((pause) => coversGate(pause, tag)).map(({ until = Infinity }) => until);
  return ends.length > 0 ? Math.max(...ends) : undefined;
}
