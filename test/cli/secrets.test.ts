import { expect, test } from "vitest";
import { all, useLocalServer } from "../client/rig.ts";
import { cliFor, fileWith } from "./run.ts";

const rig = useLocalServer();

test("credentials are set, listed and deleted, and no value is printed", async () => {
  const cli = cliFor(await rig.newProject(), { DUECALL_CLIENT_SECRET: "hunter2" });
  const prefix = `${rig.target.url}/api`;
  const fixed = await cli("credential", "set", prefix, "-H", "X-Key: hunter2", "--tag", "a");
  const oauth = await cli(
    "credential",
    "set",
    prefix,
    "--token-url",
    rig.target.url,
    "--client-id",
    "id",
    "--json",
  );
  expect(fixed.stdout).toMatch(/ a +x-key /);
  expect(fixed.stdout + oauth.stdout).not.toContain("hunter2");
  expect((await cli("credential", "list", "--tag", "a", "--json")).json()).toMatchObject([
    { type: "headers" },
  ]);
  expect(await cli("credential", "edit", oauth.json().id)).toMatchObject({ code: 0 });
  const edited = await cli(
    "credential",
    "edit",
    /^\w{8}-\S+/m.exec(fixed.stdout)[0],
    "-H",
    "X-More: 1",
    "--json",
  );
  expect(edited.json().headerNames).toEqual(["x-key", "x-more"]);
  expect(await cli("credential", "delete", oauth.json().id)).toMatchObject({ code: 0 });
  expect(await cli("credential", "set", prefix)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--header"),
  });
});

test("the local server signs for a role with made-up keys", async () => {
  const cli = cliFor(await rig.newProject());
  const url = `${rig.target.url}/iam`;
  const role = ["--role-arn", "arn:aws:iam::111111111111:role/jobs"];
  const set = await cli("credential", "set", url, "--service", "lambda", "--region", "eu-west-1", ...role);
  expect(set.stdout).toContain("AWS signature");
  expect(await cli("schedule", url, "--at", "now")).toMatchObject({ code: 0 });
  await expect
    .poll(() => rig.target.requests.find(({ path }) => path === "/iam")?.headers.authorization, {
      timeout: 20_000,
    })
    .toMatch(/^AWS4-HMAC-SHA256 Credential=ASIALOCAL1\/\d+\/eu-west-1\/lambda/);
});

test("a signing secret is made for a tag, and a key for a role", async () => {
  const cli = cliFor(await rig.newProject());
  const { signingSecret, secret } = (await cli("signing-secret", "create", "--tag", "a", "--json")).json();
  const again = await cli("signing-secret", "create", "--tag", "a", "--secret", secret);
  expect(again.stdout).toContain(signingSecret.id);
  expect(again.stdout).not.toContain(secret);
  expect((await cli("key", "create", "web", "--role", "read-only", "--json")).json().key.role).toBe(
    "read-only",
  );
});

const FILE = `credentials:
  - urlPrefix: https://API.example.com/
    headers: { X-Key: hunter2 }
  - urlPrefix: https://api.example.com
    tag: a
    oauth2: { tokenUrl: "https://login.example.com/token", clientId: id, clientSecret: hunter2 }
`;

test("apply sets a file's credentials, and its plan shows no value", async () => {
  const project = await rig.newProject();
  const cli = cliFor(project);
  const dryRun = await cli("apply", fileWith(FILE), "--dry-run");
  expect(dryRun.stdout).toContain("+ https://api.example.com for a");
  expect(await all(project.duecall.credentials.list())).toEqual([]);
  const [first, second] = [await cli("apply", fileWith(FILE)), await cli("apply", fileWith(FILE), "--json")];
  expect(second.json().credentials).toEqual({
    created: [],
    resent: ["https://api.example.com", "https://api.example.com for a"],
  });
  expect(await all(project.duecall.credentials.list())).toHaveLength(2);
  expect(JSON.stringify([dryRun, first, second])).not.toContain("hunter2");
});

test("apply knows a stored credential whose prefix is listed with a mask", async () => {
  const cli = cliFor(await rig.newProject());
  const file = fileWith(FILE.replace("API.example.com/", "api.example.com/bot0123456789abcdefWXYZ"));
  await cli("apply", file);
  expect((await cli("apply", file, "--json")).json().credentials).toEqual({
    created: [],
    resent: ["https://api.example.com/***WXYZ", "https://api.example.com for a"],
  });
});

test("apply refuses two credentials that would replace each other", async () => {
  const result = await cliFor(await rig.newProject())("apply", fileWith(FILE.replace("    tag: a\n", "")));
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("same as that of line 2") });
});
