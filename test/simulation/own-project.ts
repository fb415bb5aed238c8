/** For a scenario that needs triggers that no other client touches and no other check judges. Faults strike it all the same. */
import type { Reply } from "../support/project-client.ts";
import { ok, SECOND } from "../support/world.ts";
import type { Stage } from "./definitions.ts";
import { isFair } from "./plan.ts";
import { REPAIR_MS, waitFor } from "./waiting.ts";

/** Its requests go to paths under `/name`. Give them a short timeout: a dead executor keeps its slots for that long. */
export async function ownProject({ world, plan, calm }: Stage, name: string) {
  const project = await world.addProject({ name });
  let keys = 0;

  /** Repeats the call while it fails on the server's side. */
  async function surely(call: (idempotencyKey: string) => Promise<Reply>) {
    const idempotencyKey = `call-${++keys}`;
    for (let tries = 1; ; tries++) {
      const reply = await call(idempotencyKey);
      if (reply.status < 500) return { ...reply, tries };
      await world.clock.sleep(Math.min(100 * tries, 2 * SECOND));
    }
  }
  const call = (method: string, path: string, json?: object) =>
    surely(() => project.api(method, path, { json }));
  const view = async (id: string) => (await call("GET", `/triggers/${id}`)).body.trigger;

  /** Whether the condition holds in that time. With faults, the time counts from when their damage must be repaired. */
  async function holdsWithin(withinMs: number, condition: () => unknown) {
    let deadline = isFair(plan) ? world.now() + withinMs : Infinity;
    if (!isFair(plan)) void calm.then(() => (deadline = world.now() + REPAIR_MS + withinMs));
    await waitFor(world, Infinity, async () => (await condition()) || world.now() > deadline, 5 * SECOND);
    return Boolean(await condition());
  }

  return {
    ...project,
    surely,
    call,
    view,
    holdsWithin,
    arrivals: () => world.target.arrivalsAt(`/${name}/`),
    /** Gives the ids. */
    async create(items: object[]): Promise<string[]> {
      const { results } = await ok(surely((idempotencyKey) => project.tryBulk(items, { idempotencyKey })));
      return results.map(({ triggerId }) => triggerId);
    },
    /** Follows the cursor to its end, and gives the sum of the counts. */
    async byFilter(verb: string, filter: object) {
      const headers = { "ttr-idempotency-key": `call-${++keys}` };
      let count = 0;
      for (let cursor: string | null | undefined; cursor !== null; ) {
        const json = { ...filter, cursor };
        const page = await ok(surely(() => project.api("POST", `/triggers/${verb}`, { json, headers })));
        count += page.count;
        cursor = page.nextCursor;
      }
      return count;
    },
    /** Whether all of them have arrived at these paths in that time, or have ended, as one does whose executor died. */
    async leaveWithin(withinMs: number, triggers: { id: string; path: string }[]) {
      const missing = () =>
        triggers.filter(({ path }) => !world.target.arrivals.some((each) => each.path === path));
      if (await holdsWithin(withinMs, () => missing().length === 0)) return true;
      const views = await Promise.all(missing().map(({ id }) => view(id)));
      return views.every(({ status }) => status === "completed");
    },
  };
}
