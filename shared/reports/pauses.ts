import type { Pause } from "../contract/flow-endpoints.ts";
import { coversGate, type PauseRecord } from "../model/pause.ts";
import { readConfig } from "../projects/config.ts";
import { isoTime, optionalTime } from "../rules/durations.ts";
import { sum } from "../runtime/collections.ts";
import { mapConcurrently } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { readBacklogList } from "../store/backlog-list.ts";
import { readGates } from "../store/gates.ts";
import { WaiterCounter } from "./count-waiting.ts";

const BACKLOGS_PER_READ = 1000;
const GATES_AT_ONCE = 32;

/** How many wait at each gate that one of the pauses stops. */
async function countStopped(
  services: Services,
  projectId: string,
  pauses: PauseRecord[],
): Promise<[tag: string, count: number][]> {
  const counter = new WaiterCounter(services, projectId);
  const counts = new Map<string, number>();
  let afterTag: string | undefined;
  do {
    const listed = await readBacklogList(services, projectId, { afterTag, limit: BACKLOGS_PER_READ });
    const tags = new Set(listed.map(({ tag }) => tag));
    const stopped = [...tags].filter((tag) => pauses.some((pause) => coversGate(pause, tag)));
    await mapConcurrently(await readGates(services, projectId, stopped), GATES_AT_ONCE, async (gate) => {
      counts.set(gate.tag, (await counter.at(gate)).count);
    });
    afterTag = listed[BACKLOGS_PER_READ - 1]?.tag;
  } while (afterTag !== undefined && counter.hasTime);
  return [...counts];
}

function pauseView(pause: PauseRecord, counts: [tag: string, count: number][]): Pause {
  const { id, tag = null, until, note = null, version, createdAt } = pause;
  const waiting = sum(counts.map(([gate, count]) => (coversGate(pause, gate) ? count : 0)));
  return { id, tag, until: optionalTime(until), note, waiting, version, createdAt: isoTime(createdAt) };
}

export async function describePause(
  services: Services,
  projectId: string,
  pause: PauseRecord,
): Promise<Pause> {
  return pauseView(pause, await countStopped(services, projectId, [pause]));
}

/** Newest first. */
export async function listPauses(services: Services, projectId: string): Promise<Pause[]> {
  const { pauses } = await readConfig(services, projectId, []);
  const counts = pauses.length > 0 ? await countStopped(services, projectId, pauses) : [];
  return pauses.map((pause) => pauseView(pause, counts));
}
