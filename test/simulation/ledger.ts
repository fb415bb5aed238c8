/** What the clients asked for and were told. The checks compare it with what the target and the API show. */
import type { Reply } from "../support/project-client.ts";
import type { World } from "../support/world.ts";

/** One version of a trigger. Its path is unique, so the target can tell which version was sent. */
export interface Definition {
  path: string;
  body: string;
  tags: string[];
  weights?: Record<string, number>;
  /** For a one-shot: by any clock, it is not due before this. */
  earliestAt?: number;
  /** For a cron. */
  everySeconds?: number;
  expiresAt?: number;
  mayExpire: boolean;
  customKey?: string;
  /** For one that partial edits made: the whole definition that they began with. */
  original?: Definition;
  /** The fields of a `/bulk` item. */
  item: object;
}

export interface Operation {
  kind:
    | "place"
    | "declare"
    | "cancel"
    | "cancelRunning"
    | "cancelMany"
    | "replay"
    | "replayMany"
    | "policy"
    | "pause"
    | "release"
    | "patch"
    | "patchMany"
    | "erase"
    | "eraseMany"
    | "shift"
    | "run"
    // A scenario may have kinds of its own.
    | (string & {});
  /** The body of the call, where a check needs it. */
  json?: object;
  /** The header that a partial edit adds. */
  header?: string;
  /** The filter of an erasure, or what is paused or released. */
  tag?: string;
  triggerId?: string;
  customKey?: string;
  definitions?: Definition[];
  startedAt: number;
  /** Infinity if the outcome is unknown, since a lost call may take effect later. */
  endedAt: number;
  outcome: "accepted" | "refused" | "unknown";
  tries: number;
  reply: Reply;
}

/** A definition that the API stored under an id. */
export interface Placement {
  triggerId: string;
  definition: Definition;
  operation: Operation;
  status: string;
}

export type Ledger = ReturnType<typeof createLedger>;

export function createLedger(world: World) {
  const operations: Operation[] = [];
  const placements: Placement[] = [];
  const definitions = new Map<string, Definition>();
  /** By the path that each gives: what it makes of the definition that it finds. */
  const partialEdits = new Map<string, (base: Definition) => Definition>();

  /** Makes the call, up to `mostTries` times while it fails on the server's side. */
  async function perform(subject: Partial<Operation>, call: () => Promise<Reply>, mostTries = 1) {
    const operation = { ...subject, startedAt: world.now(), endedAt: Infinity, outcome: "unknown", tries: 0 };
    operations.push(operation);
    do {
      if (operation.tries++ > 0) await world.clock.sleep(100 * operation.tries);
      operation.reply = await call();
    } while (operation.reply.status >= 500 && operation.tries < mostTries);
    const { status, body } = operation.reply;
    if (status < 300) Object.assign(operation, { outcome: "accepted", endedAt: world.now() });
    else if (status < 500 && operation.tries === 1)
      Object.assign(operation, { outcome: "refused", endedAt: world.now() });
    if (operation.kind === "place" && status < 300) {
      for (const [index, result] of (body.results ?? [body]).entries()) {
        placements.push({ ...result, definition: operation.definitions[index], operation });
      }
    }
    return operation as Operation;
  }

  return { operations, placements, definitions, partialEdits, perform };
}
