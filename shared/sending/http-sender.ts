import type { Socket } from "node:net";
import { BODY_GRACE_SECONDS } from "../model/response.ts";
import { type Clock, sleepUntil } from "../runtime/clock.ts";
import { connectToTarget, type Network } from "./connect.ts";
import { EarlyConnections } from "./early-connections.ts";
import { exchange, type Progress } from "./exchange.ts";
import { failureMessage } from "./failure-message.ts";
import { systemNameResolver } from "./name-resolver.ts";
import { afterPendingReads, readBeforeWriteErrors } from "./pending-reads.ts";
import { LATE_CONNECTION_MS, type Sender, type SendOrder, type SendResult } from "./sender.ts";
import { isUsable, MAX_OPEN_SOCKETS, SocketPool } from "./socket-pool.ts";
import type { TargetGuard } from "./target-guard.ts";
import { parseTarget, type Target } from "./target-url.ts";

/** As an abort's reason, it saves building a `DOMException` and its stack for every request. */
const ENDED = "The attempt has ended";
/** TLS can receive without end and yield no data, so the bytes on the wire are also checked by the clock. */
const CHECK_WIRE_EVERY_MS = 1000;

export function openHttpSender(
  guard: TargetGuard,
  clock: Clock,
  overrides: Partial<Pick<Network, "resolveName" | "secureContext">> = {},
): Sender {
  const network: Network = { guard, clock, resolveName: systemNameResolver, ...overrides };
  const pool = new SocketPool(clock);
  const early = new EarlyConnections(clock, async (target, at, signal) => {
    if (pool.openCount >= MAX_OPEN_SOCKETS) throw new Error("No descriptors to spare");
    return pool.take(target.origin, at) ?? connect(target, signal);
  });
  const underWay = new Set<AbortController>();

  async function connect(target: Target, signal: AbortSignal): Promise<Socket> {
    const socket = await connectToTarget(target, network, signal);
    readBeforeWriteErrors(socket);
    pool.add(socket);
    return socket;
  }

  /** Connects ahead of `notBefore`. Nothing has been written yet, so a second try can't send twice. */
  async function socketOnTime(
    target: Target,
    notBefore: number,
    progress: Progress,
    signal: AbortSignal,
  ): Promise<Socket> {
    progress.socket = await early.take(target.origin, notBefore, signal);
    const now = clock.now();
    progress.socket ??= pool.take(target.origin, Math.max(now, notBefore));
    if (now < notBefore) {
      progress.socket ??= await connect(target, signal).catch(() => undefined);
      await sleepUntil(clock, notBefore, signal);
    } else if (progress.socket) {
      // The server's close may be waiting in the kernel.
      await new Promise<void>(afterPendingReads);
    }
    if (progress.socket && isUsable(progress.socket)) return progress.socket;
    signal.throwIfAborted();
    progress.socket = await connect(target, signal);
    return progress.socket;
  }

  async function deliver(
    target: Target,
    order: SendOrder,
    progress: Progress,
    signal: AbortSignal,
  ): Promise<void> {
    try {
      const lateAfter = Math.max(clock.now(), order.notBefore) + LATE_CONNECTION_MS;
      const socket = await socketOnTime(target, order.notBefore, progress, signal);
      if (order.isStillWanted && clock.now() > lateAfter) {
        // A timeout meanwhile is not the target's failure.
        progress.isWithheld = true;
        if (!(await order.isStillWanted())) return;
        progress.isWithheld = false;
        if (socket.destroyed) throw socket.errored ?? Object.assign(new Error(), { code: "ECONNRESET" });
      }
      signal.throwIfAborted();
      await exchange(socket, target, order, clock, progress);
      progress.socket = undefined;
      pool.release(target.origin, socket);
    } catch (error) {
      progress.error = error;
      progress.socket?.destroy();
    }
  }

  async function readUntil(time: number, progress: Progress, signal: AbortSignal): Promise<void> {
    while (clock.now() < time && !signal.aborted) {
      progress.intake?.enforceLimit();
      await clock.sleep(Math.min(time - clock.now(), CHECK_WIRE_EVERY_MS), signal);
    }
    if (signal.aborted) return;
    // After a suspend or a stall, timers fire before sockets are read, and the answer may be waiting.
    await new Promise<void>(afterPendingReads);
    progress.intake?.passHead();
  }

  /** True if the time ran out, false if the attempt was ended first. */
  async function waitForDeadline(
    timeoutAt: number,
    progress: Progress,
    signal: AbortSignal,
  ): Promise<boolean> {
    await readUntil(timeoutAt, progress, signal);
    if (progress.recorder) await readUntil(timeoutAt + BODY_GRACE_SECONDS * 1000, progress, signal);
    return !signal.aborted;
  }

  async function send(order: SendOrder): Promise<SendResult> {
    const timedFrom = Math.max(clock.now(), order.notBefore);
    const target = parseTarget(order.request.url);
    if (!target) {
      return {
        kind: "failure",
        startedAt: timedFrom,
        endedAt: timedFrom,
        errorMessage: "The URL is not valid",
      };
    }
    const progress: Progress = {};
    const attempt = new AbortController();
    underWay.add(attempt);
    const hasTimedOut = await Promise.race([
      deliver(target, order, progress, attempt.signal),
      waitForDeadline(timedFrom + order.timeoutSeconds * 1000, progress, attempt.signal),
    ]);
    progress.isOver = true;
    attempt.abort(ENDED);
    underWay.delete(attempt);
    progress.socket?.destroy();

    if (progress.isWithheld) return { kind: "withheld" };
    const startedAt = progress.writtenAt ?? timedFrom;
    const endedAt = Math.max(clock.now(), startedAt);
    if (progress.recorder) {
      return { kind: "response", startedAt, endedAt, ...(await progress.recorder.finish()) };
    }
    const errorMessage = hasTimedOut
      ? `Request timed out after ${order.timeoutSeconds}s`
      : failureMessage(target.hostHeader, progress.error);
    return { kind: "failure", startedAt, endedAt, errorMessage };
  }

  return {
    send,
    connectAhead(urls, notBefore) {
      for (const target of urls.map(parseTarget)) {
        // Plain HTTP connects in one round trip, and a simple server stalls on a connection that says nothing.
        if (target?.isSecure) early.open(target, notBefore);
      }
    },
    close() {
      for (const attempt of underWay) attempt.abort(ENDED);
      early.close();
      pool.close();
    },
  };
}
