import { expect, test } from "vitest";
import { ruleInWords } from "../../functions/dashboard/pages/text/rule-words.ts";

test.each([
  ["rate(90 min)", "Every 90 minutes"],
  ["rate(1 hour)", "Every hour"],
  ["rrule(FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;COUNT=10)", "Every 2 weeks, on Tuesday, 10 times"],
  [
    "rrule(FREQ=YEARLY;BYMONTH=3,9;BYDAY=-1FR;BYHOUR=9;BYMINUTE=0,30)",
    "Every year, in March and September, on the last Friday, at 09:00 and 09:30",
  ],
  [
    "rrule(FREQ=MONTHLY;BYMONTHDAY=1,2,-1;BYSETPOS=-2)",
    "Every month, on the 1st, 2nd and last day of the month, only the 2nd to last of these in each month",
  ],
  [
    "rrule(DTSTART;TZID=Asia/Tokyo:20300101T090000 RRULE:FREQ=DAILY;UNTIL=20300201 EXDATE:20300105)",
    "Every day, from 1 January 2030 09:00 Asia/Tokyo, until 1 February 2030, except 5 January 2030",
  ],
  ["rrule(FREQ=OFTEN)", undefined],
  ["cron(0 9 * * *)", undefined],
])("%s is, in words, %j", (schedule, words) => {
  expect(ruleInWords(schedule)).toBe(words);
});
