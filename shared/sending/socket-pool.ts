import type { Socket } from "node:net";
import { MAX_IDLE_MS } from "../rules/timings/attempts.ts";
import type { Clock } from "../runtime/clock.ts";

/** Some servers close right after every response without saying so. One that waits this long does not. */
export const PROOF_OF_KEEP_ALIVE_MS = 50;
/** Above this many open sockets, idle ones are closed. Lambda has 1,024 descriptors for everything. */
export const MAX_OPEN_SOCKETS = 256;

/** Connected sockets by origin. `http.Agent` can't connect ahead of a request, and keeps its own time. */
export class SocketPool {
  readonly #clock: Clock;
  readonly #open = new Set<Socket>();
  /** Longest idle first. */
  readonly #idle = new Map<Socket, { origin: string; since: number }>();
  readonly #idleByOrigin = new Map<string, Socket[]>();
  readonly #provenOrigins = new Set<string>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get openCount(): number {
    return this.#open.size;
  }

  /** Takes charge of a new socket, which the caller goes on using. */
  add(socket: Socket): void {
    this.#open.add(socket);
    socket.once("close", () => this.#discard(socket));
    closeIfItSpeaks(socket);
    for (const idle of this.#idle.keys()) {
      if (this.#open.size <= MAX_OPEN_SOCKETS) break;
      this.#discard(idle);
    }
  }

  /** The origin's most recently used socket, if it is still fresh at the given time. */
  take(origin: string, usedAt: number): Socket | undefined {
    const socket = this.#idleByOrigin.get(origin)?.at(-1);
    const idle = socket && this.#idle.get(socket);
    if (!socket || !idle || usedAt - idle.since > MAX_IDLE_MS || !this.#keepsAlive(origin)) return undefined;
    this.#endIdleness(socket);
    return socket;
  }

  release(origin: string, socket: Socket): void {
    if (!this.#open.has(socket) || !isUsable(socket)) {
      this.#discard(socket);
      return;
    }
    const now = this.#clock.now();
    for (const [idle, { since }] of this.#idle) {
      if (now - since <= MAX_IDLE_MS) break;
      this.#discard(idle);
    }
    closeIfItSpeaks(socket);
    this.#idle.set(socket, { origin, since: now });
    const siblings = this.#idleByOrigin.get(origin);
    if (siblings) siblings.push(socket);
    else this.#idleByOrigin.set(origin, [socket]);
  }

  close(): void {
    for (const socket of this.#open) this.#discard(socket);
  }

  #keepsAlive(origin: string): boolean {
    const oldest = this.#idleByOrigin.get(origin)?.[0];
    const idle = oldest && this.#idle.get(oldest);
    if (idle && this.#clock.now() - idle.since >= PROOF_OF_KEEP_ALIVE_MS) this.#provenOrigins.add(origin);
    return this.#provenOrigins.has(origin);
  }

  #discard(socket: Socket): void {
    this.#endIdleness(socket);
    this.#open.delete(socket);
    socket.destroy();
  }

  #endIdleness(socket: Socket): void {
    const idle = this.#idle.get(socket);
    if (!idle) return;
    this.#idle.delete(socket);
    const siblings = this.#idleByOrigin.get(idle.origin) ?? [];
    siblings.splice(siblings.lastIndexOf(socket), 1);
    if (siblings.length === 0) this.#idleByOrigin.delete(idle.origin);
  }
}

export function isUsable(socket: Socket): boolean {
  return socket.readable && socket.writable;
}

/** From now on, what the socket receives is a response. */
export function expectResponse(socket: Socket): void {
  socket.off("data", destroySocket);
}

/** Bytes that nobody asked for, such as a parting 408, must not pass for the next request's response. */
function closeIfItSpeaks(socket: Socket): void {
  socket.off("data", destroySocket).on("data", destroySocket);
}

function destroySocket(this: Socket): void {
  this.destroy();
}
