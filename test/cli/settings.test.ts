import { expect, test } from "vitest";
import { all, useLocalServer } from "../client/rig.ts";
import { SETTING_EXAMPLES } from "../support/setting-examples.ts";
import { cliFor, fileWith } from "./run.ts";

const rig = useLocalServer();

test.each(SETTING_EXAMPLES)(
  "$name is an option of schedule and edit, a column of import and a field of apply",
  async ({ name, field, text, value, shown, unset, scheduledAt }) => {
    const project = await rig.newProject();
    const cli = cliFor(project);
    const { url } = rig.target;
    const withKey = async (customKey) =>
      (await all(project.duecall.triggers.list({ customKey }))).find(({ kind }) => kind !== "instance");
    const flag = field.header.replace("ttr-", "--");
    const option = field.placeholder ? [flag, text] : [flag];

    const { triggerId: id } = (
      await cli("schedule", url, "--at", scheduledAt, "-k", "a", ...option, "--json")
    ).json();
    expect((await withKey("a"))[name]).toEqual(shown);
    expect((await cli("triggers", id)).stdout).toContain(field.label);
    const removal = field.placeholder ? [flag, "none"] : [flag.replace("--", "--no-")];
    expect((await cli("edit", id, ...removal, "--json")).json()[name]).toEqual(unset);

    await cli("import", fileWith(`url,scheduledAt,customKey,${name}\n${url},${scheduledAt},b,"${text}"\n`));
    expect((await withKey("b"))[name]).toEqual(shown);

    const apply = (fields) => {
      const triggers = [{ url, scheduledAt, customKey: "c", ...fields }];
      return cli("apply", fileWith(JSON.stringify({ scope: "s", triggers })));
    };
    await apply({});
    if (name === "ifExists") return expect((await apply({ [name]: value })).stdout).toContain("1 unchanged");
    expect((await apply({ [name]: value })).stdout).toMatch(new RegExp(`${name}.*->`));
    expect((await withKey("c"))[name]).toEqual(shown);
  },
);
