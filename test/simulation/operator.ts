/** The one client that pauses, resumes and releases holds, and its own account of what was paused when. */
import { SECOND } from "../support/world.ts";
import type { Stage } from "./definitions.ts";
import { LASTING_MS } from "./flow.ts";
import { pathOf } from "./history.ts";

export interface PauseSpan {
  /** A tag or a pattern. Without one, the project. */
  tag?: string;
  until: number;
  /** From the reply that set it until the call that may have ended it. */
  sureFrom: number;
  sureUntil: number;
  /** The reply to the call that replaced or ended it. */
  liftedAt?: number;
}

export const isPausedBy = ({ tag }: PauseSpan, tags: string[]) =>
  tag === undefined || tags.some((each) => each === tag || (tag === "user:*" && each.startsWith("user:")));

export type Operator = ReturnType<typeof createOperator>;

export function createOperator({ plan, world, ledger, random }: Stage) {
  const pauses: PauseSpan[] = [];
  const current = new Map<string | undefined, { id: string; span: PauseSpan }>();
  const heedsAnswers = plan.flow.includes("holds") || plan.flow.includes("breaker");

  /** Repeats the call until it is sure of the outcome. */
  async function replacePause(tag: string | undefined, call: () => ReturnType<typeof world.api>) {
    const old = current.get(tag)?.span;
    if (old) old.sureUntil = Math.min(old.sureUntil, world.now());
    const { reply } = await ledger.perform({ kind: "pause", tag }, call, Infinity);
    if (old) old.liftedAt = world.now();
    current.delete(tag);
    return reply.body?.pause;
  }

  async function pause(tag: string | undefined) {
    const lastsMs = random.pick(
      [undefined, undefined, 2, 3, 6, LASTING_MS / SECOND].map((n) => n && n * SECOND),
    );
    // Relative, so that a repeat is never refused for a time that has passed.
    const json = { tag, until: lastsMs && `now | add ${lastsMs / SECOND}s` };
    const stored = await replacePause(tag, () => world.api("POST", "/pauses", { json }));
    const until = stored.until ? Date.parse(stored.until) : Infinity;
    const span = { tag, until, sureFrom: world.now(), sureUntil: until };
    pauses.push(span);
    current.set(tag, { id: stored.id, span });
  }

  const resume = (tag: string | undefined) =>
    replacePause(tag, () => world.api("DELETE", `/pauses/${current.get(tag).id}`));
  const release = (tag: string) =>
    ledger.perform({ kind: "release", tag }, () => world.api("DELETE", `/tags/${tag}/hold`), Infinity);

  async function act() {
    if (!plan.flow.includes("pauses") || (heedsAnswers && random.chance(0.15)))
      return random.chance(0.4) && release(random.pick(plan.tags.slice(0, 3)));
    if (current.size > 0 && random.chance(0.5)) return resume(random.pick([...current.keys()]));
    return pause(random.pick([undefined, "user:*", ...plan.tags.slice(0, 3)]));
  }

  async function lastingHolds() {
    const mayBeHeld = heedsAnswers ? plan.tags : [];
    const refused = world.target.arrivals.filter(({ status }) => status !== 200);
    const isRefused = (tag) =>
      plan.hazards.includes("badConnections") ||
      refused.some(
        ({ path }) =>
          ledger.partialEdits.has(path) || ledger.definitions.get(pathOf(path))?.tags.includes(tag),
      );
    const states = await Promise.all(mayBeHeld.filter(isRefused).map((tag) => world.tag(tag)));
    return states.filter(({ hold }) => hold && Date.parse(hold.until) > world.now() + SECOND);
  }

  return {
    pauses,
    async keepActing() {
      const endsAt = world.now() + plan.stormMs;
      const count = plan.flow.includes("pauses") ? random.between(2, 6) : Number(heedsAnswers);
      for (let left = count; left > 0 && world.now() < endsAt; left--) {
        await world.clock.sleep(random.between(0, (1.5 * plan.stormMs) / count));
        await act();
      }
    },
    /** For each pause and hold that still lasts, a way to see it end: by a call, or by waiting for its time. */
    async lastingStops() {
      const endOf = (until: number, lift: () => Promise<unknown>) =>
        until < Infinity && random.chance(0.4)
          ? () => world.clock.sleep(Math.max(0, until - world.now()))
          : lift;
      return [
        ...[...current]
          .filter(([, { span }]) => span.until > world.now())
          .map(([tag, { span }]) => endOf(span.until, () => resume(tag))),
        ...(await lastingHolds()).map(({ tag, hold }) => endOf(Date.parse(hold.until), () => release(tag))),
      ];
    },
  };
}
