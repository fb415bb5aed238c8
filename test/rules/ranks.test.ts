import { expect, test } from "vitest";
import {
  atTheBack,
  compareRanks,
  gatheredAt,
  type Rank,
  rankFromKey,
  rankKey,
} from "../../shared/model/rank.ts";
import { positionAt } from "../../shared/model/ticket.ts";
import { newId } from "../../shared/runtime/ids.ts";
import { seededRandom } from "../support/seeded-random.ts";

const NOW = Date.parse("2030-01-01T00:00:00.500Z");
const SEEDS = Array.from({ length: 20 }, (_, seed) => seed);

/** In order, from a few seconds around now, and accepted at any time before. */
function ranksOf(seed: number): Rank[] {
  const random = seededRandom(`ranks ${seed}`);
  const upTo = (most: number) => Math.floor(random.fraction() * most);
  return Array.from({ length: 30 }, () => ({
    dueAt: NOW - 500 + 1000 * (upTo(7) - 3),
    acceptance: newId(NOW - 1 - upTo(5000), random, upTo(3)),
  })).sort(compareRanks);
}

const idsOf = (ranks: Rank[]) =>
  ranks
    .toReversed()
    .sort(compareRanks)
    .map(({ acceptance }) => acceptance);

test.each(SEEDS)("ranks keep their order however often they are brought to one second (seed %i)", (seed) => {
  const before = ranksOf(seed);
  let ranks = before;
  for (let step = 0; step < 40; step++) {
    const now = NOW + step * 700;
    ranks = ranks.map((rank) => gatheredAt(rank, now + (step % 3) * 1000, now));
    expect(idsOf(ranks)).toEqual(idsOf(before));
  }
  expect(idsOf(ranks.map((rank) => atTheBack(rank, NOW + 60_000)))).toEqual(idsOf(before));
  expect(rankKey(ranks[0]).length).toBeLessThan(300);
});

test.each(SEEDS)(
  "positions sort as their ranks do, beside those that release 0.2 stored (seed %i)",
  (seed) => {
    const ranks = ranksOf(seed);
    const positions = ranks.map((rank, at) =>
      at % 2 ? positionAt(rank, rank.acceptance, "token") : `${rank.dueAt}#${rank.acceptance}#token`,
    );
    expect(positions.toSorted()).toEqual(positions);
    expect(positions.map((position) => rankKey(rankFromKey(position)))).toEqual(ranks.map(rankKey));
  },
);

test("one that has begun comes first, then a head start, and no key holds a whole id", () => {
  const [first, second, third] = ranksOf(0);
  const ranks = [{ ...third, hasBegun: true as const }, { ...second, headStartMs: 60_000 }, first];
  expect(idsOf(ranks)).toEqual(ranks.map(({ acceptance }) => acceptance));
  expect(rankKey(first)).not.toContain(first.acceptance);
});
