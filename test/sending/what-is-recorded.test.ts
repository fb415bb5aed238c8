import { once } from "node:events";
import { createServer } from "node:http";
import { Worker } from "node:worker_threads";
import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { isTruncated } from "../../shared/model/response.ts";
import { seededRandom } from "../support/seeded-random.ts";
import { answering, eventually, httpResponse, listen, openRig, startTarget } from "./rig.ts";

async function recordOf(answer, options) {
  const target = await startTarget(typeof answer === "function" ? answer : answering(answer));
  const result = await openRig().send(target.url, options);
  return result.response ?? result;
}

const closingAfter = (bytes) => (socket) => socket.end(bytes);

describe("headers", () => {
  test("names are lower-cased, repeats are joined and Set-Cookie is left out", async () => {
    const headers = ["X-A: 1", "SET-Cookie: id=secret", "x-a: 2", "Constructor: c"];
    expect(await recordOf(httpResponse(201, headers, "made"))).toEqual({
      status: 201,
      headers: { "x-a": "1, 2", constructor: "c", "content-length": "4" },
      body: "made",
      size: 4,
    });
  });

  test("past 16 KiB the largest are left out, and the status still counts", async () => {
    const [huge, large] = ["a".repeat(40_000), "b".repeat(16_000)];
    const record = await recordOf(httpResponse(429, [`Huge: ${huge}`, `Large: ${large}`, "Retry-After: 7"]));
    expect(record.status).toBe(429);
    expect(record.headers).toEqual({ large, "retry-after": "7", "content-length": "0" });
  });
});

describe("the body", () => {
  test("keeps zero bytes and replaces invalid ones", async () => {
    const record = await recordOf(httpResponse(200, [], Buffer.from([97, 0, 255, 98])));
    expect(record).toMatchObject({ body: "a\0\ufffdb", size: 4 });
  });

  test("is cut at 10,240 bytes, even inside a character", async () => {
    const start = "a".repeat(10_239);
    const record = await recordOf(httpResponse(200, [], `${start}é and more`));
    expect(record).toMatchObject({ body: `${start}\ufffd`, size: 10_250 });
  });

  test("is read no further than 10 MB", async () => {
    const record = await recordOf((socket) => {
      socket.write("HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n");
      socket.write(Buffer.alloc(11 << 20, "a"));
    });
    expect(record).toMatchObject({ status: 200, body: "a".repeat(10_240), size: 10 << 20 });
  });

  test.each([
    ["chunked", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n"],
    ["ended by closing", "HTTP/1.0 200 OK\r\n\r\nabc"],
  ])("may be %s", async (_, bytes) => {
    expect(await recordOf(closingAfter(bytes))).toMatchObject({ body: "abc", size: 3 });
  });

  test("is not awaited after a HEAD", async () => {
    const head = "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 50\r\n\r\n";
    expect(await recordOf(head, { method: "HEAD" })).toMatchObject({ status: 200, body: "", size: 0 });
  });
});

describe.each([
  ["gzip", gzipSync],
  ["X-GZip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } })],
])("a body labelled %s (%#)", (encoding, compress) => {
  const labelled = (bytes) => httpResponse(200, [`Content-Encoding: ${encoding}`], bytes);
  const noise = seededRandom(1).bytes(20_000).toString("hex");

  test("is also handed over whole if that is asked for, and recorded as ever", async () => {
    const target = await startTarget(answering(labelled(compress(Buffer.from(noise)))));
    const { response, wholeBody } = await openRig().send(target.url, { readsWholeBody: true });
    expect([wholeBody.toString(), response.body, isTruncated(response)]).toEqual([
      noise,
      noise.slice(0, 10_240),
      true,
    ]);
  });

  test.each(["héllo", ""])("is decoded to %j, and its size is the bytes received", async (text) => {
    const compressed = compress(text);
    expect(await recordOf(labelled(compressed))).toMatchObject({ body: text, size: compressed.length });
  });

  test("is decoded no further than 10,240 bytes", async () => {
    expect((await recordOf(labelled(compress(Buffer.alloc(5 << 20, "z"))))).body).toBe("z".repeat(10_240));
  });

  test.each([
    [10_240, false],
    [10_241, true],
  ])("of %i bytes when decoded counts as truncated: %s", async (size, expected) => {
    for (const bytes of [Buffer.alloc(size, "z"), seededRandom(1).bytes(size)]) {
      expect(isTruncated(await recordOf(labelled(compress(bytes))))).toBe(expected);
    }
  });

  test("gives its start when it is cut short", async () => {
    const { body } = await recordOf(labelled(compress(noise).subarray(0, 2000)));
    expect(body.length).toBeGreaterThan(1000);
    expect(body).toBe(noise.slice(0, body.length));
  });

  test("is recorded as it came when it is not compressed", async () => {
    const body = "Not compressed at all, whatever the header says";
    expect(await recordOf(labelled(body))).toMatchObject({ status: 200, body });
  });
});

describe("a status decides", () => {
  test.each([
    ["the connection closes mid-body", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc", "abc"],
    [
      "a chunk is malformed",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\nzz\r\n",
      "abc",
    ],
    ["a header is malformed", "HTTP/1.1 200 OK\r\nNot a header\r\n\r\n", ""],
    ["more follows than was announced", "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabcdef", "abc"],
    ["1xx responses come first", `HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 103 Hints\r\n\r\n${httpResponse(200)}`, ""],
  ])("when %s", async (_, bytes, body) => {
    expect(await recordOf(closingAfter(bytes))).toMatchObject({ status: 200, body });
  });

  test("when the connection is reset mid-body", async () => {
    const target = await startTarget(answering("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"));
    const result = await openRig().send(target.url, { onStatus: () => target.sockets[0].resetAndDestroy() });
    expect(result.response).toMatchObject({ status: 200, body: "abc" });
  });

  test.each(["Connection: Upgrade\r\nUpgrade: websocket\r\n", ""])(
    "when it is a 101 (%#)",
    async (headers) => {
      expect(await recordOf(`HTTP/1.1 101 Switching\r\n${headers}\r\n`)).toMatchObject({ status: 101 });
    },
  );

  // On a thread of its own, so that its reset can come between two of our writes.
  test("when the target refuses and resets without reading the body", async () => {
    const worker = new Worker(
      `const server = require("node:net").createServer((socket) => socket.once("data", () => {
         socket.write("HTTP/1.1 413 Too large\\r\\nContent-Length: 0\\r\\n\\r\\n");
         socket.destroy();
       }));
       server.listen(0, "127.0.0.1", () => require("node:worker_threads").parentPort.postMessage(server.address().port));`,
      { eval: true },
    );
    onTestFinished(() => worker.terminate());
    const [port] = await once(worker, "message");
    const { send } = openRig();
    for (let round = 0; round < 20; round++) {
      const result = await send(`http://127.0.0.1:${port}`, { body: Buffer.alloc(8 << 20) });
      expect(result).toMatchObject({ response: { status: 413 } });
    }
  });

  test("and a target that accepts before reading still gets the whole body", async () => {
    let received = 0;
    const { url } = await listen(
      createServer((request, response) => {
        request.on("data", (chunk) => (received += chunk.length));
        response.writeHead(202).end();
      }),
    );
    const { response } = await openRig().send(url, { body: Buffer.alloc(16 << 20) });
    expect(response.status).toBe(202);
    await eventually(() => expect(received).toBe(16 << 20));
  });
});

describe("without a status", () => {
  test.each([
    ["", /closed before a response \(ECONNRESET\)$/],
    ["HTTP/1.1 100 Continue\r\n\r\n", /closed before a response/],
    ["220 mail ready\r\n", /the response is not valid HTTP/],
  ])("the answer %j is a network failure, and the request is not repeated", async (bytes, message) => {
    const target = await startTarget(closingAfter(bytes));
    expect((await openRig().send(target.url)).errorMessage).toMatch(message);
    expect(target.requests).toHaveLength(1);
  });

  test("the message names the host and the cause, and nothing else of the URL", async () => {
    const { host, stop } = await startTarget();
    stop();
    const { send } = openRig();
    expect((await send(`http://ann:secret@${host}/path?token=secret`)).errorMessage).toBe(
      `Request to ${host} failed: the connection was refused (ECONNREFUSED)`,
    );
    expect((await send("http://unknown.test/?token=secret")).errorMessage).toBe(
      "Request to unknown.test failed: the name was not found (ENOTFOUND)",
    );
  });
});
