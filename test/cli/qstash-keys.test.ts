import { expect, test } from "vitest";
import { useLocalServer } from "../client/rig.ts";
import { cliFor } from "./run.ts";

const rig = useLocalServer();

test("a program's signing keys are taken from its variables, and shown as them", async () => {
  const project = await rig.newProject();
  const variables = {
    QSTASH_CURRENT_SIGNING_KEY: "sig_brought_from_qstash_1",
    QSTASH_NEXT_SIGNING_KEY: "sig_brought_from_qstash_2",
  };
  const bare = cliFor(project);
  expect(await bare("qstash-keys", "set")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("QSTASH_CURRENT_SIGNING_KEY"),
  });
  expect(await cliFor(project, variables)("qstash-keys", "set")).toMatchObject({ code: 0 });
  const lines = Object.entries(variables).map(([name, key]) => `${name}=${key}\n`);
  expect((await bare("qstash-keys", "show")).stdout).toBe(lines.join(""));
});
