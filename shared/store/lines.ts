import { digest } from "../runtime/ids.ts";
import { randomToken } from "../runtime/random.ts";
import type { Services } from "../runtime/services.ts";
import { deleteItems, putItems } from "./batches.ts";
import { fromItem, type Key, sortableTime, toItem } from "./items.ts";
import { queryItems } from "./queries.ts";

/**
 * Triggers wait in lines, oldest due first: one line for each set of limited tags. A single tag's line also holds
 * markers, each parking a line of several tags at that tag's gate, at or before the position of its head.
 */
export interface LinePosition {
  line: string[];
  position: string;
}

export interface Waiter extends LinePosition {
  triggerId: string;
  turn: number;
  /** All its tags, so that it can be handed to a helper unread. */
  tags?: string[];
}

export interface Marker extends LinePosition {
  parked: string[];
  /** If set, the marker stands for this one waiter, who can then be served without reading the line. */
  only?: Omit<Waiter, "line">;
}

export type LineRow = Waiter | Marker;

function partitionOf(projectId: string, line: string[]): string {
  return `W#${projectId}#${line.length === 1 ? line[0] : `#${digest(...line)}`}`;
}

const keyOf = (projectId: string, { line, position }: LinePosition): Key => ({
  pk: partitionOf(projectId, line),
  sk: position,
});

/** No position is used twice, so deleting a row that was read can never remove a newer one. */
export function newPosition(services: Services, dueAt: number, triggerId: string): string {
  return `${sortableTime(dueAt)}#${triggerId}#${randomToken(services.random)}`;
}

/** Sorts just before the head that it stands for. */
export function markerFor(services: Services, tag: string, head: Waiter): Marker {
  const position = `${head.position.slice(0, head.position.lastIndexOf("#"))}!${randomToken(services.random)}`;
  return { line: [tag], position, parked: head.line };
}

export function markerForOnly(services: Services, tag: string, waiter: Waiter): Marker {
  const { position, triggerId, turn, tags } = waiter;
  return { ...markerFor(services, tag, waiter), only: { position, triggerId, turn, tags } };
}

export function triggerIdAt(position: string): string {
  return position.split("#")[1] ?? "";
}

export function dueAtOf({ position }: LinePosition): number {
  return Number.parseInt(position, 10);
}

/** Whether a row is due after another, or after the head that a marker stands for. */
export function isBehind(row: LinePosition, other: LinePosition): boolean {
  const withoutToken = ({ position }: LinePosition): string => position.replace(/[#!][^#!]*$/, "");
  return withoutToken(row) > withoutToken(other);
}

export function isMarker(row: LineRow): row is Marker {
  return "parked" in row;
}

export function writeLineRows(services: Services, projectId: string, rows: LineRow[]): Promise<void> {
  return putItems(
    services,
    rows.map((row) => toItem(keyOf(projectId, row), { ...row, line: undefined, position: undefined }, {})),
  );
}

export function deleteLineRows(services: Services, projectId: string, rows: LinePosition[]): Promise<void> {
  return deleteItems(
    services,
    rows.map((row) => keyOf(projectId, row)),
  );
}

export async function readLine(
  services: Services,
  projectId: string,
  line: string[],
  limit: number,
  after?: string,
): Promise<LineRow[]> {
  const sortKey = after === undefined ? undefined : ([">", after] as [">", string]);
  const items = await queryItems(services, { partition: partitionOf(projectId, line), sortKey, limit });
  return items.map((item) => ({ ...fromItem<LineRow>(item), line, position: item.sk }));
}
