import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { Problems } from "../../lib/cli/files/problems.ts";
import { batchesOf } from "../../lib/cli/import/batches.ts";
import { checkFile } from "../../lib/cli/import/check-file.ts";
import { newCheckpoint } from "../../lib/cli/import/checkpoint.ts";
import { importRows } from "../../lib/cli/import/items.ts";
import { resumeFrom } from "../../lib/cli/import/resume.ts";
import { MAX_BATCH_BYTES, MAX_BODY_BYTES, MAX_ITEMS } from "../../shared/contract/size-limits.ts";
import { all } from "../client/rig.ts";
import { cleanUpDevServers, temporaryFolder } from "../local/dev-server.ts";
import { fileWith } from "./run.ts";

afterAll(cleanUpDevServers);

const URL = "https://example.com/a";
const HEADING = "url,scheduledAt,body\n";

async function read(content, options = {}) {
  const problems = new Problems("input");
  const rows = await all(importRows(fileWith(content), options, problems));
  problems.throwIfAny();
  return rows;
}

test("a .json file that begins with a comment is refused as JSON, not as CSV", async () => {
  const problems = new Problems("input");
  await all(importRows(fileWith("// May\n[]", join(temporaryFolder(), "a.json")), {}, problems));
  expect(() => problems.throwIfAny()).toThrow(
    expect.objectContaining({ details: expect.arrayContaining([expect.stringMatching(/^line 1: .*JSON/)]) }),
  );
});

describe("reading rows", () => {
  const ITEM = {
    url: URL,
    scheduledAt: "now",
    method: "PUT",
    headers: { "X-A": "1" },
    body: "é;,",
    tags: ["a", "b"],
    runMissed: true,
  };
  const CLEAN = `url,scheduledAt,method,header:X-A,body,tags,runMissed\n${URL},now,PUT,1,"é;,","a,b",true\n`;

  test.each([
    ["plain CSV", CLEAN],
    ["UTF-16 with a BOM", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16()],
    ["a JSON array", JSON.stringify([ITEM], null, 2)],
    ["a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    [
      "spaces after commas, and a column to leave out",
      `url, #notes, scheduledAt, method, header:X-A, body, tags, runMissed\n${URL}, hi, now, PUT, 1, "é;,", "a,b", 1\n`,
    ],
    [
      "a title above the headings",
      `[Draft] "Q1" reminders; by URL,,\nSource,https://crm.example\n\n${CLEAN}`,
    ],
    [
      "a sep= line",
      `\ufeffsep=;\r\nurl;scheduledAt;method;header:X-A;body;tags;runMissed\r\n${URL};now;PUT;1;"é;,";a,b;true`,
    ],
    ["empty rows and columns", `\n${CLEAN.replaceAll("\n", ",,\n,,,\n")}`],
    [
      "semicolons and a person's headings",
      `URL;Scheduled At;Method;Header: X-A;Body;Tags;run_missed\n ${URL} ;now;put;1;"é;,";a, b;TRUE`,
    ],
    [
      "tabs",
      `url\tscheduledAt\tmethod\theaders\tbody\ttags\trunMissed\n${URL}\tnow\tPUT\t"{""X-A"":""1""}"\té;,\ta,b\tyes\n`,
    ],
    ["JSON Lines with a BOM, CRLF and nulls", `\ufeff\r\n${JSON.stringify({ title: null, ...ITEM })}\r\n`],
  ])("%s gives the same item", async (_, content) => {
    const [[row], [clean]] = [await read(content), await read(CLEAN)];
    expect(row.item).toEqual(ITEM);
    expect(row.digest).toBe(clean.digest);
  });

  test("any body survives CSV, and each row knows the line on which it starts", async () => {
    const bodies = fc.array(
      fc.array(fc.constantFrom('"', ",", "\n", "\r\n", " ", "é", "😀")).map((parts) => parts.join("")),
    );
    const property = fc.asyncProperty(bodies, async (texts) => {
      let content = HEADING;
      const expected = texts.map((text) => {
        const line = content.split("\n").length;
        content += `${URL},now,"${text.replaceAll('"', '""')}"\n`;
        return [line, text || undefined];
      });
      expect((await read(content)).map(({ line, item }) => [line, item.body])).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each([
    ["a misspelt column", `url,scheduledAt,tag\n`, /^line 1: unknown column "tag"/],
    ["no heading", `${URL}?token=hunter2,now\n`, /^line 1: the first row must name the columns/],
    [
      "headings that are all unknown",
      `Reminders\nWebhook;When\n${URL}?token=hunter2;now\n`,
      /^line 2: none of the columns "Webhook", "When" is known/,
    ],
    ["a bad row below a title", `sep=,\nReminders\n${HEADING}${URL},soon,\n`, /^line 4: scheduledAt/],
    [
      "a row above the headings",
      `${URL},now,hunter2\n${HEADING}`,
      /^line 1: this row stands above the headings/,
    ],
    ["a spreadsheet's day number", `${HEADING}${URL},47911.375,\n`, /^line 2: .*Format the column as dates/],
    ["a Markdown fence", `\`\`\`csv\n${HEADING}${URL},now,\n\`\`\`\n`, /^line 4: this line is Markdown's/],
    [
      "a comment after lone CRs",
      `{"url":"${URL}","scheduledAt":"now"}\r\r// hunter2\r`,
      /^line 3: .*JSON has no comments/,
    ],
    ["a slashed date", `${HEADING}${URL},03/04/2030,\n`, /^line 2: scheduledAt .*--date-order dmy/],
    ["a repeated column", "url,URL,scheduledAt\n", /^line 1: the column url is there twice/],
    [
      "an array's bad element",
      `[\r\n{"url":"${URL}","scheduledAt":"now"},\r\n{"url" "hunter2"}]`,
      /^line 3: not valid JSON/,
    ],
    [
      "an array cut short",
      `[{"url":"${URL}","scheduledAt":"now"},\n{"url":"hunter2`,
      /^line 2: the array never ends/,
    ],
    ["a second array", "[]\n[{}]", /^line 2: text follows/],
    ["an unquoted comma", `${HEADING}${URL},now,a,b\n`, /^line 2: cell 4 has no column/],
    ["a row cut short", `${HEADING}${URL},now\n`, /^line 2: the row has 2 of 3 cells/],
    [
      "an open quote",
      `${HEADING}${URL},now,"a\r\nb"\n${URL},now,"hunter2\n\n`,
      /^line 4: a quote is never closed/,
    ],
    ["an endless line", `{"url": "${"x".repeat(9_000_000)}`, /^line 1: too long/],
    [
      "a number that would be rounded",
      `{"url":"${URL}","scheduledAt":"now","body":{"id":9007199254740993}}`,
      /^line 1: body holds a number/,
    ],
    [
      "a key used twice",
      `url,scheduledAt,customKey\n${URL},now,k\n${URL},now,k\n`,
      /^line 3: customKey is the same as that of line 2/,
    ],
  ])("%s is refused with its line", async (_, content, problem) => {
    const { details } = await checkFile(fileWith(content), {}).catch((error) => error);
    expect(details).toEqual([expect.stringMatching(problem)]);
    expect(details[0]).not.toContain("hunter2");
  });

  test("a JSON array gives the rows that JSON Lines do, whatever its texts hold", async () => {
    const texts = fc.array(fc.string({ unit: fc.constantFrom(...'[]{},"\\\n é') }), { minLength: 1 });
    const items = async (content) => (await read(content)).map(({ item }) => item);
    await fc.assert(
      fc.asyncProperty(texts, fc.nat(2), async (bodies, indent) => {
        const rows = bodies.map((text) => ({ url: URL, scheduledAt: "now", body: { [text]: [text] } }));
        const lines = rows.map((row) => JSON.stringify(row)).join("\n");
        expect(await items(JSON.stringify(rows, null, indent))).toEqual(await items(lines));
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  test.each([
    [Buffer.from(`${HEADING}${URL},now,é\n`, "latin1"), /not UTF-8.*--encoding windows-1252/],
    [Buffer.from(`${HEADING}${URL},now,a\n`, "utf16le"), /--encoding .*utf-16le/],
  ])("a file in another form is refused, not misread (%#)", async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });
});

describe("options", () => {
  test("--encoding names how the file is read, unless it has a BOM", async () => {
    const bodyOf = async (content, encoding) => (await read(content, { encoding }))[0].item.body;
    const row = `${HEADING}${URL},now,`;
    expect(await bodyOf(Buffer.from(`${row}\x80\xe9`, "latin1"), "windows-1252")).toBe("€é");
    expect(await bodyOf(Buffer.from(`${row}\x93\xfa`, "latin1"), "shift_jis")).toBe("日");
    expect(await bodyOf(`\ufeff${row}é`, "windows-1252")).toBe("é");
  });

  const timeOf = async (time, options) => (await read(`url,scheduledAt\n${URL},${time}\n`, options))[0].item;

  test.each([
    ["dmy", "03/04/2030 09:00", "2030-04-03 09:00"],
    ["mdy", "03/04/2030 09:00", "2030-03-04 09:00"],
    ["mdy", "3/4/30 9:00 PM", "2030-3-4 9:00 PM"],
    ["mdy", "03.04.2030", "2030-03-04"],
    ["dmy", "13-04-2030 | add 1h", "2030-04-13 | add 1h"],
    ["dmy", "2030/03/04", "2030/03/04"],
  ])("--date-order %s reads %s as %s", async (dateOrder, written, expected) => {
    expect((await timeOf(written, { dateOrder })).scheduledAt).toBe(expected);
  });

  test("a date that shows the order to be wrong is refused", async () => {
    const { details } = await timeOf("13/04/2030", { dateOrder: "mdy" }).catch((error) => error);
    expect(details).toEqual([expect.stringContaining("has no month 13")]);
  });

  test("--timezone leaves a cron its own zone", async () => {
    expect(await timeOf("cron(TZ=Asia/Tokyo 0 6 * * *)", { timezone: "Europe/Paris" })).not.toHaveProperty(
      "timezone",
    );
  });

  test("no option makes an imported file look like a new one", async () => {
    const path = fileWith(`url,scheduledAt,tags\n${URL},03/04/2030,a\n`);
    const { sample } = await checkFile(path, { dateOrder: "dmy" });
    const earlier = { ...newCheckpoint(""), stored: { rows: 1, digest: "of the first import" }, sample };
    expect((await checkFile(path, { dateOrder: "mdy", tag: ["b"] }, earlier)).relation).toBe("edited");
  });
});

describe("batches", () => {
  const LARGEST_ROW_BYTES = 2 * MAX_BODY_BYTES + 200_000;
  const runs = fc.array(
    fc.tuple(fc.integer({ min: 1, max: 700 }), fc.constantFrom(60, 2000, 400_000, LARGEST_ROW_BYTES)),
    { maxLength: 6 },
  );
  const sizes = runs.map((list) => list.flatMap(([count, bytes]) => Array(count).fill(bytes)));
  const batched = (list, checkpoint = newCheckpoint("")) =>
    all(
      batchesOf(
        list.map((bytes, index) => ({ number: index + 1, bytes })),
        checkpoint,
      ),
    );
  const ends = async (...args) => (await batched(...args)).map(({ end }) => end.rows);

  test("hold every row once, within both of the API's limits", async () => {
    const property = fc.asyncProperty(sizes, async (list) => {
      const batches = await batched(list);
      expect(batches.flatMap(({ rows }) => rows.map(({ bytes }) => bytes))).toEqual(list);
      const callBytes = ({ rows }) => rows.reduce((sum, { bytes }) => sum + bytes + 100, 0);
      expect(
        batches.filter((batch) => batch.rows.length > MAX_ITEMS || callBytes(batch) > MAX_BATCH_BYTES),
      ).toEqual([]);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("end where they did when a later row changes", async () => {
    expect(await ends([600_000, 600_000, LARGEST_ROW_BYTES])).toEqual([2, 3]);
    expect(await ends([600_000, 600_000, 60])).toEqual([2, 3]);
  });

  test("repeat an unanswered batch as it was, although rows were added after it", async () => {
    expect(await ends([60, 60, 60, 60], { stored: { rows: 1 }, inDoubt: { rows: 3 } })).toEqual([3, 4]);
  });
});

describe("resuming", () => {
  const HOUR_MS = 3_600_000;
  const interrupted = { ...newCheckpoint(""), stored: { rows: 1000 }, inDoubt: { rows: 2000, sentAt: 0 } };
  const same = { relation: "continues" };

  test("an unanswered batch that the API has forgotten is sent again only on request", () => {
    expect(resumeFrom(interrupted, same, {}, 22 * HOUR_MS)).toBe(interrupted);
    expect(() => resumeFrom(interrupted, same, {}, 24 * HOUR_MS)).toThrow(/Rows 1001 to 2000/);
    expect(resumeFrom(interrupted, same, { resend: true }, 24 * HOUR_MS)).toBe(interrupted);
  });

  test("repeating an interrupted --again goes on instead of starting over", () => {
    const restarted = { ...interrupted, salt: "restarted" };
    expect(resumeFrom(restarted, same, { again: true }, 0)).toBe(restarted);
  });

  test("an unfinished import is not forgotten because every row was edited", () => {
    expect(() => resumeFrom(interrupted, { relation: "unrelated" }, {}, 0)).toThrow(/earlier import/);
  });
});
