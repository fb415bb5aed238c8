import { Webhook } from "standardwebhooks";
import { expect } from "vitest";
import { CREDENTIAL_KINDS } from "../../shared/rules/credential-kinds.ts";
import { button, countOf, dialog, field, rows, test, textOf } from "./fixtures.ts";

test("a new key is shown once, works, and can be revoked", async ({ open, api, server }) => {
  const page = await open("/keys", { permissions: ["clipboard-read", "clipboard-write"] });
  await field(page, "Name").fill("Deploy job");
  await button(page, "Create key").click();
  await button(page, "Copy api key").click();
  await countOf(button(page, "Copied")).toBe(1);
  const apiKey = String(await page.evaluate("navigator.clipboard.readText()"));
  const { body } = await server.call("GET", "/project", { headers: { "ttr-api-key": apiKey } });
  expect(body.key).toMatchObject({ name: "Deploy job", role: "standard" });
  await button(page, "Done").click();
  await countOf(rows(page, "API keys")).toBe(2);
  expect(await page.content()).not.toContain(apiKey);

  await button(page, "Revoke Deploy job").click();
  await button(page, "Revoke key").click();
  await countOf(rows(page, "API keys")).toBe(1);
  expect((await api.call("GET", "/keys")).keys).toHaveLength(1);
});

test("the last admin key can't be revoked, and the dialog says why", async ({ open }) => {
  const page = await open("/keys");
  await rows(page, "API keys").getByRole("button").click();
  await button(page, "Revoke key").click();
  await textOf(page.getByRole("dialog").getByRole("alert")).toContain("admin key");
});

test("a signing secret is shown once, signs requests, and can be deleted", async ({ open, api, target }) => {
  const page = await open("/signing-secrets");
  await field(page, "URL prefix").fill("not a URL");
  await button(page, "Create secret").click();
  await textOf(page.getByRole("alert")).toMatch(/^URL prefix /);
  await field(page, "URL prefix").fill(target.url);
  await button(page, "Create secret").click();
  const secret = await page.getByRole("dialog").locator("pre").innerText();
  await button(page, "Done").click();

  await api.reach("completed", ...(await api.schedule({ body: '{"n":1}' })));
  const [{ body, headers }] = target.received;
  expect(new Webhook(secret).verify(body, headers as never)).toEqual({ n: 1 });

  await rows(page, "Signing secrets").getByRole("button").click();
  await button(page, "Delete signing secret").click();
  await textOf(page.locator("main")).toContain("No signing secrets");
});

test("a standard key is told why the admin pages are closed to it", async ({ open, api }) => {
  const { apiKey } = await api.call("POST", "/keys", { name: "On call", role: "standard" });
  for (const route of ["/keys", "/signing-secrets", "/credentials", "/alerts"]) {
    const page = await open(route, { apiKey });
    await textOf(page.locator("main")).toMatch(
      /Only an admin key can manage .* signed in with a standard key/,
    );
    await countOf(page.locator("main form")).toBe(0);
  }
});

test("an existing secret is stored for a tag, and found by it", async ({ open, api, target }) => {
  const secret = `whsec_${Buffer.alloc(24, 7).toString("base64")}`;
  await api.call("POST", "/signing-secrets", { tag: "customer:1" });
  const page = await open("/signing-secrets");
  await field(page, "Applies to").selectOption("A tag");
  await field(page, "Tag").fill("customer:2");
  await field(page, "Existing secret").fill(secret);
  await button(page, "Create secret").click();
  await button(page, "Done").click();
  await countOf(rows(page, "Signing secrets")).toBe(2);
  await field(page, "Find by tag").fill("customer:2");
  await page.keyboard.press("Enter");
  await textOf(rows(page, "Signing secrets").locator(".tag")).toBe("customer:2");

  await api.reach("completed", ...(await api.schedule({ body: "{}", tags: ["customer:2"] })));
  const [{ body, headers }] = target.received;
  expect(new Webhook(secret).verify(body, headers as never)).toEqual({});
});

test("a credential is added to requests, is not shown again, and can be deleted", async ({
  open,
  api,
  target,
}) => {
  const page = await open("/credentials");
  await button(page, "Set a credential").click();
  await field(page, "URL prefix").fill(target.url);
  await field(page, "Headers").fill("Authorization: Bearer hush");
  await button(page, "Save credential").click();
  await textOf(rows(page, "Credentials")).toContain("Fixed headers authorization");
  expect(await page.content()).not.toContain("hush");
  await api.reach("completed", ...(await api.schedule({})));
  expect(target.received[0].headers.authorization).toBe("Bearer hush");

  await rows(page, "Credentials").getByRole("button", { name: "Delete" }).click();
  await button(page, "Delete credential").click();
  await textOf(page.locator("main")).toContain("No credentials");

  await button(page, "Set a credential").click();
  await field(page, "OAuth 2 client").check();
  const typed = {
    "URL prefix": target.url,
    Tag: "crm",
    "Token URL": "nowhere",
    "Client id": "a",
    "Client secret": "b",
  };
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await button(page, "Save credential").click();
  await textOf(page.getByRole("alert")).toMatch(/^Token URL /);
  await field(page, "Token URL").fill(`${target.url}/token`);
  await button(page, "Save credential").click();
  await textOf(rows(page, "Credentials")).toContain("crm OAuth 2 client");
});

test("a credential whose prefix is masked gets one new header, and keeps the other", async ({
  open,
  api,
  target,
}) => {
  const path = "/hooks/Zx81kQw7Lm29Vb64Tn05Rc38Yp";
  await api.call("POST", "/credentials", {
    urlPrefix: target.url + path,
    headers: { "x-token": "old", "x-team": "kept" },
  });
  const page = await open("/credentials");
  await textOf(rows(page, "Credentials")).toMatch(/\*\*\*.* changed (now|\d+ s ago)/);
  await rows(page, "Credentials").getByRole("button", { name: "Replace" }).click();
  await field(page, "Headers").fill("X-Token: new");
  await button(page, "Save credential").click();
  await countOf(page.getByRole("dialog")).toBe(0);
  await api.reach("completed", ...(await api.schedule({ path })));
  expect(target.received[0].headers).toMatchObject({ "x-token": "new", "x-team": "kept" });
});

test("an AWS credential is set with the fields of its kind", async ({ open, api, target }) => {
  const page = await open("/credentials");
  await button(page, "Set a credential").click();
  await field(page, CREDENTIAL_KINDS.aws.label).check();
  await field(page, "URL prefix").fill(target.url);
  const values = {
    service: "lambda",
    region: "eu-west-1",
    accessKeyId: "AKIDEXAMPLE0000000000",
    secretAccessKey: "hush",
  };
  for (const [name, value] of Object.entries(values))
    await field(page, CREDENTIAL_KINDS.aws.fields[name].label).fill(value);
  await button(page, "Save credential").click();
  await textOf(rows(page, "Credentials")).toContain(CREDENTIAL_KINDS.aws.label);
  await api.reach("completed", ...(await api.schedule({})));
  expect(target.received[0].headers.authorization).toMatch(/^AWS4-HMAC-SHA256 .*eu-west-1\/lambda/);
});

test("setting a credential that exists asks first", async ({ open, api, target }) => {
  await api.call("POST", "/credentials", { urlPrefix: target.url, headers: { "x-team": "kept" } });
  const page = await open("/credentials");
  await button(page, "Set a credential").click();
  await field(page, "URL prefix").fill(`${target.url}/`);
  await field(page, "Headers").fill("X-Token: new");
  await button(page, "Save credential").click();
  await textOf(dialog(page)).toMatch(/Replace this credential whole.*x-team/);
  expect((await api.call("GET", "/credentials")).credentials).toMatchObject([{ headerNames: ["x-team"] }]);
});

test("alerts take a format, and a test shows whether they are accepted", async ({ open, target }) => {
  target.answers.set("/alerts", { status: 400 });
  const page = await open("/alerts");
  await field(page, "URL").fill(`${target.url}/alerts`);
  await field(page, "Format").selectOption("Discord");
  await button(page, "Turn alerts on").click();
  await button(page, "Send a test").click();
  await textOf(page.getByRole("alert")).toMatch(/not accepted.*400/);
  await textOf(page.locator("main")).toMatch(/Format Discord.*Last alert Failed/);
  target.answers.clear();
  await button(page, "Send a test").click();
  await textOf(page.locator("main")).toContain("Last alert Accepted");
  expect(JSON.parse(target.received[1].body)).toHaveProperty("content");
});

test("alerts are turned on and off", async ({ open, api, target }) => {
  const page = await open("/alerts");
  await field(page, "URL").fill(`${target.url}/alerts`);
  await button(page, "Turn alerts on").click();
  await textOf(page.locator("main")).toContain(`Sent to ${target.url}/alerts`);
  await button(page, "Turn off").click();
  await button(page, "Turn alerts off").click();
  await textOf(page.locator("main")).toContain("Alerts are off");
  expect(await api.call("GET", "/alerts")).toEqual({ alerts: null });
});

test("a read-only key is offered no change, and a schedule-only key is turned away", async ({
  open,
  api,
}) => {
  await api.call("POST", "/tag-policies", { tag: "mail", maxConcurrent: 1 });
  await api.call("POST", "/pauses", { tag: "mail" });
  const [id] = await api.schedule({ tags: ["mail"], scheduledAt: "now | add 1h" });
  const reader = await api.call("POST", "/keys", { name: "Support", role: "read-only" });
  for (const route of ["/policies", "/pauses", "/triggers?tag=mail", `/triggers/${id}`]) {
    const page = await open(route, { apiKey: reader.apiKey });
    await textOf(page.locator("body")).toMatch(/read-only key.*mail/);
    expect(await page.locator("main button:visible:not(.plain)").allInnerTexts(), route).toEqual([]);
  }
  const { apiKey } = await api.call("POST", "/keys", { name: "App", role: "schedule-only" });
  await textOf((await open("/", { apiKey })).locator(".sign-in")).toContain("schedule-only key can't use");
});
