import { once } from "node:events";
import { createServer } from "node:http";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { cleanUpDevServers, eventually, startDevServer } from "./dev-server.ts";

afterEach(cleanUpDevServers);

test("a job keeps its slot and its URL through a crash of the server", { timeout: 180_000 }, async () => {
  const ackUrls: string[] = [];
  const worker = createServer((request, response) => {
    ackUrls.push(String(request.headers["duecall-ack-url"]));
    response.writeHead(202).end();
  });
  await once(worker.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => worker.close().closeAllConnections());
  const tell = (url: string, json: object) =>
    fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(json),
    });

  const first = await startDevServer();
  const scheduleJob = async (server: typeof first): Promise<string> => {
    const headers = { "ttr-tags": "one", "ttr-ack-timeout": "10m" };
    return (await server.schedule(`http://127.0.0.1:${worker.address().port}`, "now", headers)).body
      .triggerId;
  };
  await first.call("POST", "/tag-policies", { json: { tag: "one", maxConcurrent: 1 } });
  const running = await scheduleJob(first);
  await eventually(() => ackUrls.length === 1);
  expect((await tell(`${ackUrls[0]}/heartbeat`, { progress: 0.5 })).status).toBe(200);
  await first.stop("SIGKILL");

  const args = ["--port", new URL(first.url).port];
  const second = await startDevServer({ dataDirectory: first.dataDirectory, args });
  const read = async (id: string) => (await second.call("GET", `/triggers/${id}`)).body.trigger;
  const waiting = await scheduleJob(second);
  await eventually(async () => (await read(waiting)).blockedReason === "concurrency");
  expect(await read(running)).toMatchObject({ status: "running", progress: 0.5 });
  expect(ackUrls).toHaveLength(1);

  expect((await tell(ackUrls[0], { outcome: "succeeded" })).status).toBe(200);
  expect((await read(running)).outcome).toBe("succeeded");
  await eventually(() => ackUrls.length === 2, 150_000);
  expect(second.output.stderr).not.toContain("/ack/");
});
