import { setMaxListeners } from "node:events";
import { BODY_GRACE_SECONDS, WHOLE_BODY_BYTES } from "../../shared/model/response.ts";
import type { HeaderList, TargetRequest } from "../../shared/rules/trigger-input.ts";
import {
  LATE_CONNECTION_MS,
  type Sender,
  type SendOrder,
  type SendResult,
} from "../../shared/sending/sender.ts";
import type { FakeClock } from "./fake-clock.ts";
import type { Instance } from "./instance.ts";

/** By default: connect at once, and answer 200 `ok` after 10 ms. */
export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body?: string;
  connectMs?: number;
  /** From the first byte written until the whole request is flushed and arrives. */
  uploadMs?: number;
  /** From the arrival until the status, or until the reset. */
  latencyMs?: number;
  /** From the status until the body's end. */
  bodyMs?: number;
  /** Takes the request and never answers. */
  hang?: boolean;
  /** `connect`: nothing arrives. `reset`: the request arrives, then the connection breaks. */
  fail?: "connect" | "reset";
}

type Script = Answer | ((request: TargetRequest) => Answer);

export interface Arrival {
  at: number;
  method: string;
  url: string;
  path: string;
  /** Lower-case names; repeats are joined by commas. */
  headers: Record<string, string>;
  rawHeaders: HeaderList;
  body: Buffer;
  text: string;
  /** Requests open at the whole target just then, this one included. */
  inFlight: number;
  timeoutSeconds: number;
  instance: string;
  /** When the first byte left, and how far off the sender's clock was. */
  writtenAt: number;
  skewMs: number;
  /** The status that was sent back, if one was. */
  status?: number;
  retryAfter?: string;
  answeredAt?: number;
  /** When the answer was complete or the connection closed. */
  endedAt?: number;
}

export const TARGET_ORIGIN = "https://target.example.com";

const pathOf = (url: string) => url.replace(/^\w+:\/\/[^/?]*/, "") || "/";

/** Answers for every URL, in memory: nothing leaves the process. */
export function createScriptedTarget(clock: FakeClock) {
  const arrivals: Arrival[] = [];
  const scripts: { prefix: string; answers: Script[]; used: number }[] = [];
  const hasPrefix = (url: string, prefix: string) => url.startsWith(prefix) || pathOf(url).startsWith(prefix);

  const target = {
    arrivals,
    inFlight: 0,
    /** Each connection that an executor asked for ahead of its request. */
    connectedAhead: [] as { at: number; url: string }[],
    url: (path = "/") => TARGET_ORIGIN + path,
    /** For URLs or paths with this prefix: the answers in turn, then the last for ever. The newest script wins. */
    on(prefix: string, ...answers: Script[]) {
      scripts.unshift({ prefix, answers, used: 0 });
    },
    respond: (...answers: Script[]) => target.on("", ...answers),
    arrivalsAt: (prefix: string) => arrivals.filter((arrival) => hasPrefix(arrival.url, prefix)),
  };

  function arrive({ request, timeoutSeconds }: SendOrder, instance: Instance, writtenAt: number): Arrival {
    const headers = {};
    for (const [name, value] of request.headers) {
      const key = name.toLowerCase();
      headers[key] = Object.hasOwn(headers, key) ? `${headers[key]}, ${value}` : value;
    }
    const seen = { ...request, path: pathOf(request.url), headers, rawHeaders: request.headers };
    const circumstances = {
      at: clock.now(),
      inFlight: ++target.inFlight,
      timeoutSeconds,
      instance: instance.id,
      writtenAt,
      skewMs: instance.skewMs,
    };
    arrivals.push({ ...seen, text: request.body.toString(), ...circumstances });
    return arrivals.at(-1);
  }

  function exchange(
    order: SendOrder,
    instance: Instance,
    closed: AbortSignal,
    resolve: (r: SendResult) => void,
  ) {
    const script = scripts.find(({ prefix }) => hasPrefix(order.request.url, prefix)) ?? {
      answers: [{}],
      used: 0,
    };
    const scripted = script.answers[Math.min(script.used++, script.answers.length - 1)];
    const answer = typeof scripted === "function" ? scripted(order.request) : scripted;
    const {
      status = 200,
      headers = {},
      body = "ok",
      connectMs = 0,
      uploadMs = 0,
      latencyMs = 10,
      bodyMs = 0,
    } = answer;
    const { now } = instance.clock;
    let startedAt = Math.max(order.notBefore, now());
    let arrival: Arrival | undefined;
    let cancelStep: () => void;

    const next = (delayMs: number, step: () => void) => {
      cancelStep = clock.after(delayMs, step);
    };
    let isAsking = false;
    const finish = (result: SendResult) => {
      cancelStep();
      cancelTimeout();
      closed.removeEventListener("abort", onClosed);
      if (arrival) {
        arrival.endedAt = clock.now();
        target.inFlight--;
      }
      resolve(isAsking ? { kind: "withheld" } : result);
      isAsking = false;
    };
    const fail = (errorMessage: string) =>
      finish({ kind: "failure", startedAt, endedAt: now(), errorMessage });
    const onClosed = () => fail("The connection was closed");
    const timeoutAt = startedAt - instance.skewMs + order.timeoutSeconds * 1000;
    const cancelTimeout = clock.at(timeoutAt, () => fail(`Request timed out after ${order.timeoutSeconds}s`));
    closed.addEventListener("abort", onClosed);

    function respond() {
      if (answer.fail) return fail("Connection reset (ECONNRESET)");
      cancelTimeout();
      Object.assign(arrival, { status, retryAfter: headers["retry-after"], answeredAt: clock.now() });
      order.onStatus(now(), { status, headers });
      const response = { status, headers, body: body.slice(0, 10_240), size: Buffer.byteLength(body) };
      const whole = order.readsWholeBody && {
        wholeBody: Buffer.from(body).subarray(0, WHOLE_BODY_BYTES + 1),
      };
      const untilCutOffMs = timeoutAt + BODY_GRACE_SECONDS * 1000 - clock.now();
      next(Math.min(bodyMs, untilCutOffMs), () =>
        finish({ kind: "response", startedAt, endedAt: now(), response, ...whole }),
      );
    }

    function flush() {
      arrival = arrive(order, instance, startedAt - instance.skewMs);
      order.onFlushed(now());
      if (!answer.hang) next(latencyMs, respond);
    }

    function write() {
      if (answer.fail === "connect") return fail("Connection refused (ECONNREFUSED)");
      if (!order.mayWrite()) {
        script.used--;
        return finish({ kind: "withheld" });
      }
      startedAt = now();
      if (uploadMs > 0) next(uploadMs, flush);
      else flush();
    }

    async function writeIfWanted() {
      isAsking = true;
      const isWanted = await order.isStillWanted();
      if (!isAsking) return;
      isAsking = false;
      if (isWanted) return write();
      script.used--;
      finish({ kind: "withheld" });
    }

    const isLate = now() + connectMs > startedAt + LATE_CONNECTION_MS && answer.fail !== "connect";
    next(
      Math.max(connectMs, startedAt - now()),
      () => void (isLate && order.isStillWanted ? writeIfWanted() : write()),
    );
  }

  function openSender(instance: Instance): Sender {
    const closing = new AbortController();
    const close = () => {
      instance.death.signal.removeEventListener("abort", close);
      closing.abort();
    };
    setMaxListeners(0, closing.signal);
    instance.death.signal.addEventListener("abort", close);
    return {
      send: (order) =>
        instance.track(
          "a request",
          () => new Promise((resolve) => exchange(order, instance, closing.signal, resolve)),
        ),
      connectAhead: (urls) =>
        void target.connectedAhead.push(...urls.map((url) => ({ at: clock.now(), url }))),
      close,
    };
  }

  return { target, openSender };
}
