/** A feature's part in the simulation, in one file: what clients do with it, what must then hold, and how to break that. */
import type { TargetRequest } from "../../shared/rules/trigger-input.ts";
import type { Answer } from "../support/scripted-target.ts";
import type { SeededRandom } from "../support/seeded-random.ts";
import type { World } from "../support/world.ts";
import type { Stage } from "./definitions.ts";
import type { Evidence } from "./evidence.ts";
import type { Definition } from "./ledger.ts";
import type { Plan } from "./plan.ts";

export interface Scenario {
  name: string;
  /** The share of seeds that have it. */
  chance: number;
  /** What else those seeds need. */
  adapt?(plan: Plan, random: SeededRandom): Partial<Plan>;
  /** Comes before the project has any policy. */
  prepare?(world: World): Promise<unknown>;
  /** Sets it up, before any fault strikes. `stage.random` is its own. */
  begin(stage: Stage): Part | Promise<Part>;
  plantedFaults: PlantedFault[];
}

/** All but `run` concern the main project, whose triggers every other check judges too. */
export interface Part {
  /** May add fields to each new trigger's `item`. */
  define?(definition: Definition): void;
  /** One more thing that clients do. */
  action?(): Promise<unknown> | undefined;
  /** May change what the target answers. */
  answer?(request: TargetRequest, usual: Answer): Answer;
  /** A client of its own, which starts with the storm and may outlast it. Yields violations. */
  run?(): AsyncIterable<string> | Promise<void>;
  /** The moments at which it can have stopped holding the request back. */
  openings?(evidence: Evidence, send): Iterable<number>;
  /** Yields violations, once all is at rest. */
  check?(evidence: Evidence): Iterable<string>;
}

export interface PlantedFault {
  fault: string;
  plant(world: World): void;
  /** What differs from a calm run. */
  plan?: Partial<Plan>;
  caught: RegExp;
}
