import type { PendingRecord } from "../model/trigger.ts";
import type { Config } from "../projects/config.ts";
import { announcePolicies } from "./announce-policies.ts";
import type { DueTrigger, Executor } from "./executor.ts";
import { GateKeepers } from "./gate-keepers.ts";
import { lookAtGate } from "./look-at-gate.ts";
import { passGates } from "./pass-gates.ts";
import { rejoinLines, restorePlaces } from "./restore-places.ts";

/** All that an executor asks of this folder. */
export interface Waiting {
  /** Starts the triggers that every gate lets through, and puts the others in line. */
  passGates(config: Config, triggers: DueTrigger[]): Promise<unknown>;
  /** For a gate's wake-up, once its time has come. */
  wakeGate(projectId: string, tag: string, at: number): void;
  /** For news that the gate has not had from a permit. */
  lookAtGate(projectId: string, tag: string): void;
  /** Has each backlog looked at whose policies have changed. */
  announcePolicies(projectId: string, tag?: string): Promise<void>;
  /** Makes sure that a gate knows of each trigger that has a place in line. */
  restorePlaces(projectId: string, triggers: PendingRecord[]): Promise<void>;
  rejoinLines(projectId: string, triggers: PendingRecord[]): Promise<void>;
}

export function openWaiting(executor: Executor): Waiting {
  const keepers: GateKeepers = new GateKeepers(executor, (keeper) => lookAtGate(keepers, keeper));
  return {
    passGates: (config, triggers) => passGates(keepers, config, triggers),
    wakeGate: (projectId, tag, at) => keepers.of(projectId, tag).wakeFor(at),
    lookAtGate: (projectId, tag) => keepers.of(projectId, tag).lookIn(0),
    announcePolicies: (projectId, tag) => announcePolicies(keepers, projectId, tag),
    rejoinLines: (projectId, triggers) => rejoinLines(keepers, projectId, triggers),
    restorePlaces: (projectId, triggers) => restorePlaces(keepers, projectId, triggers),
  };
}
