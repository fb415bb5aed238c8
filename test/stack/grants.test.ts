/** Each function against its own role and variables, from its code, so also on paths that no flow takes. */
import { Stack } from "aws-cdk-lib";
import { AccountRootPrincipal, Role } from "aws-cdk-lib/aws-iam";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { Duecall, DuecallStack } from "../../lib/stack/index.ts";
import { SETTING_VARIABLES } from "../../shared/runtime/settings.ts";
import { isAllowed, statementsOf } from "./account/iam.ts";
import { resolveTemplate } from "./account/resolve-template.ts";
import { newApp, resourceAt, resourcesOf, synthesize } from "./synthesize.ts";

const ROLE = "arn:aws:iam::111111111111:role/jobs";
// Only on a table that it was given does the sweeper add an index.
const stack = new DuecallStack(newApp(), "Duecall", {
  existingTableName: "restored",
  assumableRoles: [ROLE],
});
const template = resolveTemplate(synthesize(stack).template);

/** Duecall's own code, without what the function never reaches. */
function reachedCode(name: string) {
  const entryPoints = [`functions/${name.toLowerCase()}/index.ts`];
  const { outputFiles } = buildSync({
    entryPoints,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    write: false,
  });
  return outputFiles[0].text;
}

describe.each([
  ["Schedule", []],
  // It checks credentials with the same kinds that executors apply.
  ["Api", ["AssumeRole"]],
  ["Dispatcher", []],
  ["Sweeper", []],
  // Its bundle also holds the task's loop, which runs under the task's role.
  ["Executor", ["ReceiveMessage", "DeleteMessageBatch"]],
])("%s", (name, callsOfOthers) => {
  const code = reachedCode(name);
  const found = (pattern: RegExp) => [...new Set([...code.matchAll(pattern)].map(([, match]) => match))];
  const statements = statementsOf(resourceAt(template, `${name}Role`));

  test("may make every kind of AWS call in its code", () => {
    const granted = statements.flatMap(({ Action }) => Action).map((action) => action.split(":")[1]);
    const isGranted = (call) =>
      [call.replace(/Batch$/, ""), `${call}Item`, `${call}Function`].some((action) =>
        granted.includes(action),
      );
    const calls = found(/new (\w+)Command\d*\(/g);
    expect(calls).toContain("SendMessageBatch");
    expect(calls.filter((call) => !isGranted(call))).toEqual(callsOfOthers);
  });

  test("may query every index that its code names", () => {
    const granted = statements.flatMap(({ Resource }) => Resource).map((arn) => arn.split("/index/")[1]);
    const ofListings = { all: "triggers", owners: "related", instances: "related" };
    const listed = found(/LISTINGS\.(\w+)/g).map((listing) => ofListings[listing] ?? listing);
    expect(granted).toEqual(expect.arrayContaining([...found(/\bindex: "(\w+)"/g), ...listed]));
  });

  test("has every setting that its code reads", () => {
    const { Variables } = resourceAt(template, `${name}Function`).Properties.Environment;
    const settings = found(/settings\("(\w+)"\)/g);
    expect(settings).toContain("wakeUpQueueUrl");
    expect(settings.filter((setting) => !(SETTING_VARIABLES[setting] in Variables))).toEqual([]);
  });
});

describe("assumableRoles", () => {
  const assuming = (role, resource = ROLE) =>
    role.Properties.Policies && isAllowed(role, { action: "sts:AssumeRole", resource, context: {} });

  test("may be assumed by the executor and the long lane, and no other role by anyone", () => {
    const roles = resourcesOf(template, "AWS::IAM::Role");
    const ids = roles.filter((role) => assuming(role)).map(({ id }) => id);
    expect(ids.sort()).toEqual([
      expect.stringMatching(/^ExecutorRole/),
      expect.stringMatching(/^LongLaneTaskRole/),
    ]);
    expect(roles.filter((role) => assuming(role, `${ROLE}-2`))).toEqual([]);
  });

  test("may be a role of the same stack, and by default there is no such grant", () => {
    const textWith = (propsOf: (own: Stack) => object) => {
      const own = new Stack(newApp(), "Own");
      new Duecall(own, "Default", propsOf(own));
      const resources = resourcesOf(synthesize(own).template, "AWS::IAM::Role");
      return JSON.stringify(resources.map(({ Properties }) => Properties.Policies));
    };
    const roleIn = (own: Stack) => new Role(own, "Jobs", { assumedBy: new AccountRootPrincipal() });
    expect(textWith((own) => ({ assumableRoles: [roleIn(own)] }))).toMatch(
      /sts:AssumeRole[^}]*"Fn::GetAtt":\["Jobs/,
    );
    expect(textWith(() => ({}))).not.toContain("sts:");
    expect(() => textWith(() => ({ assumableRoles: [`${ROLE}*`] }))).toThrow(
      /assumableRoles.0 .*no wildcard/,
    );
  });
});
