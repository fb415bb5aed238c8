import type { Socket } from "node:net";
import { bytesReceivedOn } from "./connect.ts";
import { HeadReader } from "./head-reader.ts";
import { MAX_READ_BYTES } from "./response-record.ts";

/** The body, and room for all that is not body: heads, chunk sizes and extensions, trailers and TLS records. */
export const MAX_WIRE_BYTES = MAX_READ_BYTES + 1024 * 1024;

/**
 * Stands between a socket and Node's HTTP parser for one response. The parser closes the socket at the first
 * malformed byte, so it gets the head only once all of it is here. It also reads framing without end.
 */
export class Intake {
  readonly head = new HeadReader();
  readonly #socket: Socket;
  readonly #wireLimit: number;
  readonly #push: Socket["push"];
  /** Undefined once the parser has been given the head. */
  #buffered: Buffer[] | undefined = [];

  constructor(socket: Socket) {
    this.#socket = socket;
    this.#wireLimit = bytesReceivedOn(socket) + MAX_WIRE_BYTES;
    this.#push = socket.push;
    socket.push = (chunk: Buffer | null) => this.#receive(chunk);
  }

  /** Closes the socket if the target has sent more than any response needs. */
  enforceLimit(): void {
    if (bytesReceivedOn(this.#socket) > this.#wireLimit) this.#cutOff();
  }

  /** Waits for no more of the head. */
  passHead(): void {
    const buffered = this.#buffered ?? [];
    this.#buffered = undefined;
    if (buffered.length > 0) this.#pass(Buffer.concat(buffered));
  }

  detach(): void {
    this.#socket.push = this.#push;
  }

  /** Null is the end of the stream. */
  #receive(chunk: Buffer | null): boolean {
    let wantsMore = true;
    if (this.#buffered && chunk) {
      this.#buffered.push(chunk);
      if (!this.head.add(chunk)) this.passHead();
      if (this.head.isTooLong) this.#cutOff();
    } else {
      this.passHead();
      wantsMore = this.#pass(chunk);
    }
    this.enforceLimit();
    return wantsMore;
  }

  #pass(chunk: Buffer | null): boolean {
    return this.#push.call(this.#socket, chunk);
  }

  #cutOff(): void {
    this.#socket.destroy(Object.assign(new Error("The response is too long"), { code: "RESPONSE_TOO_LONG" }));
  }
}
