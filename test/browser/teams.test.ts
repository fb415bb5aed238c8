import { expect } from "vitest";
import { button, countOf, dialog, field, link, PHONE, rows, test, textOf } from "./fixtures.ts";

test("the audit log says who changed what, and a policy has its history beside it", async ({
  open,
  api,
  server,
}) => {
  const { tagPolicy } = await api.call("POST", "/tag-policies", { tag: "mail", throughput: { "1s": 5 } });
  const { apiKey } = await api.call("POST", "/keys", { name: "Ann" });
  const asAnn = (method: string, path: string, json: object) =>
    server.call(method, path, { headers: { "ttr-api-key": apiKey }, json });
  await asAnn("PUT", `/tag-policies/${tagPolicy.id}`, { throughput: { "1s": 9 } });
  await asAnn("POST", "/pauses", { tag: "other", note: "Moving" });

  const page = await open("/policies");
  await button(page, "History of mail").click();
  await textOf(rows(page, "History of mail")).toMatch(
    /^policy.update mail Throughput 5 per 1s → 9 per 1s Ann .* policy.create mail/,
  );
  await link(page, "Ann").click();
  await textOf(rows(page, "Audit log").locator(".name")).toBe("pause.create policy.update");
  await field(page, "Action").selectOption("pause.create");
  await textOf(rows(page, "Audit log")).toMatch(/^pause.create other .*Note Moving Ann [^→]*$/);

  await textOf((await open("/audit", { apiKey })).locator("main")).toContain(
    "Only an admin key can read the audit log",
  );
});

test("on a phone, a customer reads their server's answer and replays, and sees nobody else", async ({
  open,
  api,
  target,
}) => {
  target.answers.set("/hook", { status: 500, body: "database is locked" });
  const ids = await api.schedule(
    { title: "Order paid", path: "/hook", tags: ["customer:1", "internal"] },
    { title: "Another's", path: "/hook", tags: ["customer:2"] },
  );
  await api.reach("completed", ...ids);
  const { apiKey, url } = await api.call("POST", "/portal-keys", { tag: "customer:1", mayReplay: true });
  const page = await open("/portal", { ...PHONE, apiKey });
  expect(page.url()).toBe(url);
  await page.reload();
  await page.getByText("Order paid").tap();
  await textOf(page.locator("main")).toContain("database is locked");
  expect(await page.content()).not.toMatch(/Another's|internal|<a /);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.viewport.width);

  target.answers.clear();
  await button(page, "Replay all that failed…").tap();
  await button(page, "Replay 1 trigger").tap();
  await textOf(page.locator("summary .badge")).toBe("Succeeded");
  await button(page, "Replay").tap();
  await button(dialog(page), "Replay").tap();
  await expect.poll(() => target.countAt("/hook")).toBe(4);
});

test("the portal takes only a portal key that lasts, and offers Replay only if it may", async ({
  open,
  api,
  server,
}) => {
  await api.reach("completed", ...(await api.schedule({ title: "Order paid", tags: ["customer:1"] })));
  const admin = await open("/");
  await textOf(admin.locator("h1")).toBe("Overview");
  const page = await admin.context().newPage();
  for (const hash of ["", `#key=${api.apiKey}`]) {
    await page.goto(`${server.url}/dashboard/portal${hash}`);
    await textOf(page.locator("h1")).toBe("This link is not valid");
  }
  const maker = await api.call("POST", "/keys", { name: "App" });
  const headers = { "ttr-api-key": maker.apiKey };
  await page.goto(
    (await server.call("POST", "/portal-keys", { headers, json: { tag: "customer:1" } })).body.url,
  );
  await page.getByText("Order paid").click();
  await countOf(rows(page, "Attempts")).toBe(1);
  expect(await page.getByRole("button", { name: "Replay" }).count()).toBe(0);
  await api.call("DELETE", `/keys/${maker.key.id}`);
  await textOf(page.locator("h1")).toBe("This link is not valid");
  await admin.reload();
  await textOf(admin.locator(".account")).toContain("admin key");
});

test("another site can frame the portal, even with no storage, and not the dashboard", async ({
  browser,
  api,
  server,
  target,
}) => {
  await api.schedule({ title: "Order paid", tags: ["customer:1"] });
  const { url } = await api.call("POST", "/portal-keys", { tag: "customer:1" });
  const body = `<iframe id="portal" src="${url}"></iframe><iframe id="rest" src="${server.url}/dashboard/#key=${api.apiKey}"></iframe>`;
  target.answers.set("/app", { headers: { "content-type": "text/html" }, body });
  const page = await browser.newPage();
  // As a browser does in a frame when it blocks other sites' cookies.
  await page.addInitScript(`for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, { get() { throw new DOMException("denied", "SecurityError"); } })`);
  const refusal = page.waitForEvent("console", (message) =>
    message.text().includes("frame-ancestors 'none'"),
  );
  await page.goto(`${target.url}/app`);
  await textOf(page.frameLocator("#portal").locator("summary")).toContain("Order paid");
  await refusal;
  await page.close();
});
