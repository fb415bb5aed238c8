import { type Gate, withLookAt } from "../model/gate.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { logChanges, readLoggedChanges } from "../store/job-slots.ts";
import { persevere } from "../store/races.ts";
import { GateSession } from "./gate-session.ts";

/** The gate lists about this many changes, and logs the earlier ones. */
const MOST_LISTED = 16;
const MOST_PER_WRITE = 100;

/**
 * A gate keeps only the number of its jobs, so that it does not grow with them. The write that counts a change also
 * lists it, and it is logged before it leaves that list. So whoever has read the gate, and then the log, knows whether
 * a job's slot was taken or freed, and neither is done twice or out of turn.
 */
async function withChanges(services: Services, gate: Gate, asked: string[]): Promise<Gate> {
  let { count, changes: listed } = gate.jobs ?? { count: 0, changes: [] };
  const related = asked.flatMap((change) => [`+${change.slice(1)}`, `-${change.slice(1)}`]);
  const done = new Set([...listed, ...(await readLoggedChanges(services, gate, related))]);
  const added: string[] = [];
  for (const change of asked) {
    const id = change.slice(1);
    if (done.has(change) || done.has(`-${id}`)) continue;
    if (change.startsWith("+")) count++;
    else if (done.has(`+${id}`)) count--;
    done.add(change);
    added.push(change);
  }
  if (added.length === 0) return gate;
  if (listed.length + added.length > MOST_LISTED) {
    await logChanges(services, gate, listed);
    listed = [];
  }
  const hasFreed = added.some((change) => change.startsWith("-"));
  const counted = { ...gate, jobs: { count, changes: [...listed, ...added] } };
  return hasFreed ? withLookAt(counted, services.clock.now()) : counted;
}

/** Takes and frees jobs' slots for one executor. Changes that come while a gate is being written share its next write. */
export class JobSlots {
  readonly #services: Services;
  readonly #look: (projectId: string, tag: string) => void;
  readonly #lastWrites = new Map<string, { changes: string[]; isOpen: boolean; done: Promise<void> }>();

  /** `look` hears of each gate with waiters at which a slot has been freed. */
  constructor(services: Services, look: (projectId: string, tag: string) => void) {
    this.#services = services;
    this.#look = look;
  }

  async take(projectId: string, tags: string[], slotId: string): Promise<void> {
    await allFinished(tags.map((tag) => this.#change(projectId, tag, `+${slotId}`)));
  }

  /** Also for slots that were never taken, which then never will be. */
  async free(projectId: string, tags: string[], slotId: string): Promise<void> {
    await allFinished(tags.map((tag) => this.#change(projectId, tag, `-${slotId}`)));
  }

  #change(projectId: string, tag: string, change: string): Promise<void> {
    const name = `${projectId} ${tag}`;
    let write = this.#lastWrites.get(name);
    if (!write?.isOpen || write.changes.length >= MOST_PER_WRITE) {
      const begin = async (): Promise<void> => {
        next.isOpen = false;
        await this.#write(projectId, tag, next.changes).finally(() => {
          if (this.#lastWrites.get(name) === next) this.#lastWrites.delete(name);
        });
      };
      const next = { changes: [], isOpen: true, done: (write?.done ?? Promise.resolve()).then(begin, begin) };
      this.#lastWrites.set(name, next);
      write = next;
    }
    write.changes.push(change);
    return write.done;
  }

  async #write(projectId: string, tag: string, changes: string[]): Promise<void> {
    const services = this.#services;
    const { backlog } = await persevere(services, () =>
      new GateSession(services, projectId, tag).change((gate) => withChanges(services, gate, changes)),
    );
    if (backlog && changes.some((change) => change.startsWith("-"))) this.#look(projectId, tag);
  }
}
