import type { SecretOwner, SecretSet } from "../model/secrets.ts";
import type { Definition } from "../model/trigger.ts";
import type { Config } from "../projects/config.ts";
import { CONFIG_FRESH_MS } from "../rules/timings/gates.ts";
import { allFinished } from "../runtime/concurrency.ts";
import type { Services } from "../runtime/services.ts";
import { parseTarget } from "../sending/target-url.ts";
import { persevere } from "../store/races.ts";
import { readSecretSets } from "../store/secret-sets.ts";

interface Read {
  startedAt: number;
  sets: Promise<SecretSet[]>;
  /** Which of them is this owner's. */
  index: number;
}

/** The sets that apply to one request, as they were at `readAt` or later. */
export interface RequestSecrets {
  sets: SecretSet[];
  readAt: number;
}

function ownersOf({ head }: Config, { tags, url }: Definition): SecretOwner[] {
  const tagNames = head.secretOwners?.includes("tag") ? tags : [];
  const origin = head.secretOwners?.includes("origin") && parseTarget(url)?.origin;
  const owners = tagNames.map((name): SecretOwner => ({ kind: "tag", name }));
  return origin ? [...owners, { kind: "origin", name: origin }] : owners;
}

/** For each request, the sets of its tags in their order, then that of its origin. What is missing takes one read. */
export type RecentSecrets = (config: Config, requests: Definition[]) => Promise<RequestSecrets[]>;

/** Keeps the sets that one executor invocation has just read. They are trusted no longer than policies are. */
export function secretsCache(services: Services): RecentSecrets {
  /** Oldest first. */
  const earlier = new Map<string, Read>();
  return (config, requests) => {
    const { projectId } = config.head;
    const now = services.clock.now();
    for (const [name, { startedAt }] of earlier) {
      if (startedAt >= now - CONFIG_FRESH_MS) break;
      earlier.delete(name);
    }

    const missing: SecretOwner[] = [];
    // It starts once the owners below are collected.
    const sets = Promise.resolve().then(() =>
      persevere(services, () => readSecretSets(services, projectId, missing)),
    );
    const readOf = (owner: SecretOwner): Read => {
      const name = `${projectId} ${owner.kind} ${owner.name}`;
      const known = earlier.get(name);
      // The configuration is newer than the trigger, which must obey every change made before it was scheduled.
      if (known && known.startedAt >= Math.min(config.readAt, now)) return known;
      const read = { startedAt: now, sets, index: missing.push(owner) - 1 };
      earlier.delete(name);
      earlier.set(name, read);
      return read;
    };
    return allFinished(
      requests.map(async (request) => {
        const reads = ownersOf(config, request).map(readOf);
        const found = await allFinished(reads.map(async (read) => (await read.sets)[read.index] ?? []));
        return { sets: found.flat(), readAt: Math.min(now, ...reads.map(({ startedAt }) => startedAt)) };
      }),
    );
  };
}
