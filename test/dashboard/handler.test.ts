import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { createHandler } from "../../functions/dashboard/handler.ts";
import { dashboardPages } from "../../lib/build/dashboard-pages.ts";

let handler: ReturnType<typeof createHandler>;

beforeAll(() => {
  handler = createHandler(dashboardPages());
});

async function request(path: string, { method = "GET", headers = {} } = {}) {
  const result = await handler({ httpMethod: method, path, multiValueHeaders: headers } as never);
  const bytes = Buffer.from(result.body, result.isBase64Encoded ? "base64" : "utf8");
  return { status: result.statusCode, headers: result.headers ?? {}, bytes, text: bytes.toString() };
}

/** The paths that a browser asks for after loading the page from `path`. */
async function assetPaths(path: string) {
  const { text } = await request(path);
  const references = [...text.matchAll(/(?:src|href)="([^"]*)"/g)].map(([, reference]) => reference);
  return references.map((reference) => new URL(reference, `https://api.test${path}`).pathname);
}

describe("addresses", () => {
  const prefixes = ["", "/prod", "/a/b", "/dashboard"];
  const routes = ["", "/", "/triggers", "/triggers/", "/triggers/some.id", "/no/such/page"];

  test.each(prefixes)(
    "under the prefix %j, every route loads its assets from the dashboard",
    async (prefix) => {
      for (const route of routes) {
        const paths = await assetPaths(`${prefix}/dashboard${route}`);
        const types = [];
        for (const path of paths) {
          expect(path.startsWith(`${prefix}/dashboard/`), path).toBe(true);
          // An event's path holds a custom domain's base path, but not a stage.
          const [withPrefix, without] = [await request(path), await request(path.slice(prefix.length))];
          expect(without.bytes.equals(withPrefix.bytes)).toBe(true);
          types.push(withPrefix.headers["Content-Type"]);
        }
        expect(types.sort()).toEqual([
          "image/svg+xml",
          "text/css; charset=utf-8",
          "text/javascript; charset=utf-8",
        ]);
      }
    },
  );

  test("an asset of another release is a 404 that is not cached", async () => {
    const { status, headers, text } = await request("/dashboard/assets/index-gone.js");
    expect([status, headers["Cache-Control"], JSON.parse(text)._tag]).toEqual([404, "no-store", "NotFound"]);
  });

  test("no other path gives anything but the page or a 404", async () => {
    const page = await request("/dashboard");
    const segment = fc.constantFrom(
      "..",
      "%2e%2e",
      "dashboard",
      "assets",
      "index.html",
      "__proto__",
      "package.json",
      "",
    );
    await fc.assert(
      fc.asyncProperty(fc.array(fc.oneof(segment, fc.string())), async (segments) => {
        const { status, text } = await request(`/dashboard/${segments.join("/")}`);
        expect(status === 404 || text === page.text).toBe(true);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test("HEAD has the headers of GET and no body, and other methods are refused", async () => {
    const [get, head] = [await request("/dashboard/"), await request("/dashboard/", { method: "HEAD" })];
    expect([head.status, head.headers, head.text]).toEqual([200, get.headers, ""]);
    const post = await request("/dashboard/", { method: "POST" });
    expect([post.status, post.headers.Allow]).toEqual([405, "GET, HEAD"]);
  });
});

describe("caching and compression", () => {
  test("the page is fetched anew each time, and its assets, named by content, are kept", async () => {
    expect((await request("/dashboard/")).headers["Cache-Control"]).toBe("no-cache");
    for (const path of await assetPaths("/dashboard/")) {
      expect(path).toMatch(/-[\w-]{8}\.\w+$/);
      expect((await request(path)).headers["Cache-Control"]).toContain("immutable");
    }
  });

  test.each([
    [{ "Accept-Encoding": ["gzip, deflate, br"] }, true],
    [{ "accept-encoding": ["br", "GZIP; q=0.5"] }, true],
    [{ "Accept-Encoding": ["gzip;q=0, identity"] }, false],
    [{ "Accept-Encoding": ["identity"] }, false],
    [null, false],
  ])("with the headers %j, gzip is used: %s", async (requestHeaders, isGzipped) => {
    const plain = await request("/dashboard/");
    const { headers, bytes } = await request("/dashboard/", { headers: requestHeaders as never });
    expect(headers["Content-Encoding"]).toBe(isGzipped ? "gzip" : undefined);
    expect(headers.Vary).toBe("Accept-Encoding");
    expect(String(isGzipped ? gunzipSync(bytes) : bytes)).toBe(plain.text);
  });
});

describe("the Content-Security-Policy", () => {
  test("allows nothing inline and no other host, on every kind of reply", async () => {
    for (const path of ["/dashboard", "/dashboard/assets/gone.js", ...(await assetPaths("/dashboard"))]) {
      const { headers } = await request(path);
      const directives = String(headers["Content-Security-Policy"]).split("; ");
      expect(directives).toEqual(expect.arrayContaining(["default-src 'none'", "frame-ancestors 'none'"]));
      const sources = new Set(directives.flatMap((directive) => directive.split(" ").slice(1)));
      expect(sources).toEqual(new Set(["'none'", "'self'", "'script'"]));
      expect(headers["X-Content-Type-Options"]).toBe("nosniff");
    }
  });

  test.each([
    ["/dashboard/portal", true],
    ["/v1/dashboard/portal/", true],
    ["/dashboard/portals", false],
    ["/dashboard/triggers/portal", false],
    ["/dashboard/portal/keys", false],
  ])("lets %s be framed: %s", async (path, mayBeFramed) => {
    const policy = String((await request(path)).headers["Content-Security-Policy"]);
    expect(policy).toContain("default-src 'none'");
    expect(policy.includes("frame-ancestors")).toBe(!mayBeFramed);
  });

  test("is one that the built page keeps to", async () => {
    const { text } = await request("/dashboard/");
    expect(text).toContain('<div id="root">');
    expect(text).not.toMatch(/<style|\sstyle=|\son\w+=|<script(?![^>]*\ssrc=)|"(https?:|data:|\/)/);
  });
});
