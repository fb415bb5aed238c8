// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these files hold variables for `apply`.
import { describe, expect, test } from "vitest";
import { all, useLocalServer } from "../client/rig.ts";
import { cliFor, fileWith } from "./run.ts";

const rig = useLocalServer();

async function setUp(environment = {}) {
  const project = await rig.newProject();
  const { duecall } = project;
  const cli = cliFor(project, environment);
  return {
    cli,
    duecall,
    apply: (content, ...options) =>
      cli("apply", fileWith(content.replaceAll("TARGET", rig.target.url)), ...options),
    state: async () => ({
      tags: (await all(duecall.policies.list())).map(({ tag }) => tag).sort(),
      keys: (await all(duecall.triggers.list({ status: "registered" })))
        .map(({ customKey }) => customKey)
        .sort(),
    }),
  };
}

const FILE = `scope: billing
policies:
  - tag: invoices
    throughput: { 1s: 5 }
triggers:
  - &reminder
    customKey: first
    url: TARGET/remind?token=hunter2
    scheduledAt: now | add 1d
    body: { id: 42 }
  - <<: *reminder
    customKey: second
`;
const NOTHING = { tags: [], keys: [] };
const APPLIED = { tags: ["invoices"], keys: ["first", "second"] };

describe("apply", () => {
  test("a dry run shows the plan without secrets, and changes nothing", async () => {
    const { apply, state } = await setUp();
    expect((await apply(FILE, "--dry-run")).stdout.split("\n")).toEqual([
      expect.stringMatching(/^Project test \(.+\)$/),
      "Policies",
      "  + invoices  throughput 5/1s",
      "Triggers in scope billing",
      `  + first  POST ${rig.target.url}/remind?token=*** at now | add 1d`,
      `  + second  POST ${rig.target.url}/remind?token=*** at now | add 1d`,
      "Dry run: would make 3 changes.",
      "",
    ]);
    expect(await state()).toEqual(NOTHING);
  });

  test("the same file twice changes nothing, and an edit changes only what differs", async () => {
    const { apply, state, duecall } = await setUp();
    await apply(FILE);
    expect(await state()).toEqual(APPLIED);
    const [{ id }] = await all(duecall.triggers.list({ customKey: "second" }));
    expect(await duecall.triggers.request(id)).toMatchObject({
      body: '{"id":42}',
      headers: { "content-type": "application/json" },
    });

    expect((await apply(FILE)).stdout).toContain("Nothing to change.");
    const { stdout } = await apply(FILE.replace("1s: 5", "1s: 9").replace("second", "third"));
    expect(stdout).toContain('throughput: {"1s":5} -> {"1s":9}');
    expect(stdout).toMatch(/\+ third .*\n {2}- second\n {4}1 unchanged\nMade 3 changes/);
    expect((await state()).keys).toEqual(["first", "third"]);
  });

  test("a policy that the file doesn't list is deleted only with --prune-policies", async () => {
    const { apply, state, duecall } = await setUp();
    await duecall.policies.put({ tag: "by-hand", maxConcurrent: 1 });
    expect((await apply(FILE, "--json")).json().policies).toMatchObject({
      unlisted: ["by-hand"],
      deleted: [],
    });
    expect((await state()).tags).toEqual(["by-hand", "invoices"]);
    await apply(FILE, "--prune-policies");
    expect(await state()).toEqual(APPLIED);
  });

  test("a file without triggers leaves them alone, and an empty list needs --allow-empty", async () => {
    const { apply, state } = await setUp();
    await apply(FILE);
    expect((await apply('{"scope": "billing", "policies": []}')).code).toBe(0);
    expect((await apply('{"scope": "billing", "triggers": []}')).code).toBe(2);
    expect(await state()).toEqual(APPLIED);
    await apply('{"scope": "billing", "triggers": []}', "--allow-empty");
    expect(await state()).toEqual({ tags: ["invoices"], keys: [] });
  });

  test("every problem is named with its line, and the valid parts are not applied", async () => {
    const { apply, state } = await setUp();
    const more = `  - { customKey: third, url: TARGET, scheduledAt: soon }
  - { customKey: first, url: TARGET, scheduledAt: now }
  - { customKey: fifth, url: TARGET, scheduledAt: now, tag: a }
`;
    const { code, stderr } = await apply(FILE + more);
    expect(code).toBe(2);
    expect(stderr).toMatch(
      /line 13: scheduledAt .*\n.*line 14: customKey is the same as that of line 7\n.*line 15: Unknown field "tag"/,
    );
    expect(await state()).toEqual(NOTHING);
  });

  test("a refusal that only the API can make comes before any policy is written", async () => {
    const { apply, state, duecall } = await setUp();
    const items = [{ customKey: "second", url: rig.target.url, scheduledAt: "now | add 1d" }];
    await duecall.declare({ scope: "another", items });
    expect(await apply(FILE)).toMatchObject({ code: 5, stderr: expect.stringContaining("line 11") });
    expect(await state()).toEqual({ tags: [], keys: ["second"] });
  });

  test("variables come from the environment, and standard input serves as the file", async () => {
    const { cli, duecall } = await setUp({ SECRET: "1234", CAP: "3", TEXT: 'a: "b" # ${CAP}' });
    const applying = cli("apply", "-");
    applying.child.stdin.end(`scope: billing # \${NOT_SET}
policies:
  - tag: a
    maxConcurrent: \${CAP}
triggers:
  - customKey: first
    url: ${rig.target.url}
    scheduledAt: now | add 1d
    headers: { Authorization: "Bearer \${SECRET}", X-Pin: "\${SECRET}" }
    body: \${TEXT} $\${SECRET} $5
`);
    expect((await applying).stdout).not.toContain("Bearer");
    expect(await all(duecall.policies.list())).toMatchObject([{ maxConcurrent: 3 }]);
    const [{ id }] = await all(duecall.triggers.list());
    expect(await duecall.triggers.request(id)).toMatchObject({
      headers: { authorization: "Bearer 1234", "x-pin": "1234" },
      body: 'a: "b" # ${CAP} ${SECRET} $5',
    });
  });

  test("a variable that is not set, or is no plain reference, stops it", async () => {
    const { apply, state } = await setUp();
    const { code, stderr } = await apply(FILE.replace("hunter2", "${TOKEN}").replace("second", "${KEY:?a}"));
    expect(code).toBe(2);
    expect(stderr).toMatch(/line 8: the environment variable TOKEN is not set.*\n.*line 12: \$\{ must be/);
    expect(await state()).toEqual(NOTHING);
  });

  test("an empty variable stops it too, unless it has a default", async () => {
    const { apply, state } = await setUp({ EMPTY: "", SET: "first" });
    const { code, stderr } = await apply(FILE.replace("hunter2", "${EMPTY}"));
    expect(code).toBe(2);
    expect(stderr.match(/line 8: the environment variable EMPTY is empty/g)).toHaveLength(1);
    expect(await state()).toEqual(NOTHING);
    await apply(
      FILE.replace("first", "${SET:-other}").replace("second", "${EMPTY:-sec}${UNSET:-ond}${UNSET:-}"),
    );
    expect(await state()).toEqual(APPLIED);
  });

  test("values reach the target as typed, also from an x- key, whose unused parts are ignored", async () => {
    const { apply, duecall } = await setUp({ CAP: "3" });
    const { stderr } = await apply(`scope: 007
x-unused: \${NOT_SET}
x-limits: &limits
  maxConcurrent: \${CAP}
x-headers: &headers { X-Zip: 01234, X-Phone: +33612345678, X-Version: 1.10, X-Count: 5, X-On: True }
policies: [{ tag: 010, <<: *limits }]
triggers:
  - { customKey: 1.10, url: "TARGET", scheduledAt: 0 9 * * *, overlap: skip, tags: [010], headers: *headers, body: { 01: 1.5, on: true } }
`);
    expect(stderr).toBe("");
    expect(await all(duecall.policies.list())).toMatchObject([{ tag: "010", maxConcurrent: 3 }]);
    const [{ id, tags }] = await all(duecall.triggers.list({ customKey: "1.10", kind: "recurring" }));
    expect(tags).toEqual(["010"]);
    expect(await duecall.triggers.request(id)).toMatchObject({
      headers: {
        "x-zip": "01234",
        "x-phone": "+33612345678",
        "x-version": "1.10",
        "x-count": "5",
        "x-on": "True",
      },
      body: '{"01":1.5,"on":true}',
    });
  });

  test("a number in a JSON body that would change is refused by name", async () => {
    const { apply } = await setUp();
    const { stderr } = await apply(
      FILE.replace("id: 42", "zip: 01234, to: [+33612345678], v: 1.10, n: 0x1F, ok: 7"),
    );
    expect(stderr.match(/(?<=line 10: )body\S+/g)).toEqual(["body.zip", "body.to.0", "body.v", "body.n"]);
    expect((await apply("triggers: &loop [*loop]")).stderr).toContain("an alias holds itself");
  });

  test("the plan names each changed field, and no secret", async () => {
    const { apply } = await setUp();
    const file = (hour, secret, more) => `scope: billing
triggers:
  - customKey: nightly
    url: TARGET/run?token=${secret}
    scheduledAt: cron(0 ${hour} 1 1 *)
    headers: { Authorization: ${secret}, Accept: text/plain, ${more}: a }
    body: ${secret}
`;
    await apply(file(2, "hunter2", "X-Old"));
    const { stdout } = await apply(file(3, "hunter3", "X-New"));
    expect(stdout.split("\n").slice(3, -2)).toEqual([
      '      scheduledAt: "cron(0 2 1 1 *)" -> "cron(0 3 1 1 *)"',
      "      url: changed in a masked part",
      "      headers.authorization: changed",
      "      headers.x-old: removed",
      "      headers.x-new: added",
      "      body: changed",
    ]);
    expect(stdout).not.toContain("hunter");
    const { changedFields } = (await apply(file(4, "hunter3", "X-New"), "--json", "--dry-run")).json();
    expect(changedFields.triggers).toEqual({ nightly: ["scheduledAt"] });
  });

  test("any line break is read, and a pasted no-break space or a bare variable in braces is named", async () => {
    const { apply } = await setUp();
    expect((await apply(FILE.replaceAll("\n", "\r"), "--dry-run")).stdout).toContain("would make 3 changes");
    expect((await apply(FILE.replace("scope: ", "scope:\u00a0"))).stderr).toMatch(/line 1: .*no-break space/);
    expect((await apply(FILE.replace("42", "${ID}"))).stderr).toMatch(/line 10: .*put quotes around/);
  });

  test("a trigger in the past is called out", async () => {
    const { apply } = await setUp();
    const { stderr } = await apply(FILE.replace("now | add 1d", "2020-01-01"), "--dry-run");
    expect(stderr).toContain("first is in the past, so it is stored as skipped");
    expect((await apply(FILE.replace("add 1d", "add -5s"), "--dry-run")).stderr).toBe("");
  });
});

test("a schedule with no run left applies unchanged, and its runs can be previewed and backfilled", async () => {
  const { apply, cli, duecall } = await setUp();
  const file = `scope: s
policies: [{ tag: a, hours: 00:00-24:00 }]
triggers: [{ customKey: once, url: TARGET, scheduledAt: rate(1 hour), maxRuns: 1 }, { customKey: daily, url: TARGET, scheduledAt: 0 9 * * * }]`;
  await apply(file);
  await expect
    .poll(() => all(duecall.triggers.list({ kind: "recurring", status: "completed" })), { timeout: 20_000 })
    .toHaveLength(1);
  await apply(file);
  expect(await all(duecall.triggers.list({ customKey: "once" }))).toHaveLength(1);
  const backfill = await cli(
    "cron",
    "backfill",
    "-k",
    "daily",
    "--since",
    "2020-01-01",
    "--until",
    "2020-01-03",
  );
  expect(backfill.stdout).toContain("Added 3 runs");
  const preview = await cli(
    "preview",
    "rate(1 day)",
    "--starts-at",
    "2030-01-01",
    "--max-runs",
    "1",
    "--hours",
    "9am-5pm",
    "--json",
  );
  expect(preview.json()).toEqual(["2030-01-01T09:00:00.000Z"]);
});
