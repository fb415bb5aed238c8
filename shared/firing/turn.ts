import { drainerAt, type Gate, withBacklog } from "../limits/gate.ts";
import { randomToken } from "../runtime/random.ts";
import { dueAtOf } from "../store/lines.ts";
import type { Front } from "./line-reader.ts";
import type { Run } from "./run.ts";

const DRAINER_LEASE_MS = 5000;

export function isDrainedByOther(run: Run, gate: Gate): boolean {
  return (drainerAt(gate, run.services.clock.now()) ?? run.id) !== run.id;
}

/** An earlier backup that is still ahead is as good, and keeping it saves rewriting the index. */
export function backupBy(gate: Gate, latest: number, now: number): number {
  const backupAt = gate.backlog?.backupAt ?? 0;
  return backupAt > now && backupAt < latest ? backupAt : latest;
}

export function withDrainer(run: Run, gate: Gate): Gate {
  const now = run.services.clock.now();
  const until = now + DRAINER_LEASE_MS;
  return withBacklog(gate, { drainer: { id: run.id, until }, backupAt: backupBy(gate, until, now) });
}

/** Takes the drainer's lease, unless someone else has served these rows meanwhile. */
export function takingTurn(run: Run, front: Front, gate: Gate): Gate | undefined {
  const { backlog } = gate;
  const isServedSince = ![run.id, front.backlog.drainer?.id].includes(backlog?.drainer?.id);
  if (backlog?.episode !== front.backlog.episode || isServedSince || isDrainedByOther(run, gate))
    return undefined;
  const [oldest] = front.rows;
  return withBacklog(withDrainer(run, gate), {
    closing: backlog.closing ?? (front.isAll ? randomToken(run.services.random) : undefined),
    oldestAt: oldest ? dueAtOf(oldest) : backlog.oldestAt,
  });
}
