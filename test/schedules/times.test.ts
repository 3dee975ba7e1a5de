import fc from "fast-check";
import { expect, test } from "vitest";
import { fallDue } from "../../src/agents/schedule/due.ts";
import { instantOf, scheduleProblem, timesOf } from "../../src/agents/schedule/times.ts";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const CHANGES = [
  ["Europe/Vienna", "2027-03-28"],
  ["Europe/Vienna", "2027-10-31"],
  ["America/New_York", "2027-03-14"],
  ["America/New_York", "2027-11-07"],
  // At midnight, and by half an hour.
  ["America/Santiago", "2027-04-04"],
  ["America/Santiago", "2027-09-05"],
  ["Australia/Lord_Howe", "2027-04-04"],
  ["Australia/Lord_Howe", "2027-10-03"],
];

test.each(CHANGES)("a daily job is due once on each date around the change in %s on %s", (timezone, date) => {
  const dateOf = (at) => new Date(at).toLocaleDateString("sv", { timeZone: timezone });
  const start = Date.parse(date) - 2 * DAY;
  const property = fc.property(
    fc.constantFrom(23, 0, 1, 2, 3),
    fc.constantFrom(0, 15, 30, 59),
    fc.integer({ min: 0, max: 150 }),
    (hour, minute, late) => {
      const after = timesOf({ cron: `${minute} ${hour} * * *`, timezone });
      const dates = [];
      // The next time is worked out when a run starts, which may be late, and inside the repeated hour.
      for (let at = after(start); dates.length < 5; at = after(at + late * MINUTE)) dates.push(Date.parse(dateOf(at)));
      expect(dates.map((each) => (each - dates[0]) / DAY)).toEqual([0, 1, 2, 3, 4]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each(CHANGES)("a half-hourly job keeps its pace in %s on %s", (timezone, date) => {
  const after = timesOf({ cron: "*/30 * * * *", timezone });
  for (let at = Date.parse(date) - DAY; at < Date.parse(date) + DAY; at += 30 * MINUTE)
    expect(after(at + 1000)).toBe(at + 30 * MINUTE);
});

test("every due time is run or counted as missed, and at most one is run", () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 600 }),
    fc.array(fc.integer({ min: 0, max: 90 * MINUTE }), { maxLength: 20 }),
    fc.boolean(),
    (minutes, gaps, skipsLate) => {
      const job = { id: "a", kind: "reminder", skipsLate, timing: { at: 0, everyMs: minutes * MINUTE } };
      let [now, next, accounted] = [0, 0, 0];
      for (const gap of [0, ...gaps]) {
        if ((now += gap) < next) continue;
        const { mark, runs } = fallDue({ job, next, runs: new Map() }, now);
        expect(runs.filter(({ state }) => state === "waiting").length).toBeLessThanOrEqual(1);
        accounted += runs.reduce((sum, { times = 1 }) => sum + times, 0);
        next = mark.next;
      }
      expect(accounted).toBe(Math.floor(now / (minutes * MINUTE)) + 1);
    },
  );
  fc.assert(property, { seed: 1 });
});

test.each([
  [{ cron: "61 * * * *" }, "not a cron expression"],
  [{ cron: "daily" }, "not a cron expression"],
  [{ cron: "2027-05-01T10:00" }, "not a cron expression"],
  [{ cron: "0 0 30 2 *" }, "never due"],
  [{ cron: "0 9 * * *", timezone: "Vienna" }, "not a time zone"],
])("%j is refused", (schedule, words) => expect(scheduleProblem(schedule)).toContain(words));

test.each([
  ["2027-07-01T09:00", "2027-07-01T07:00Z"],
  ["2027-01-05 09:00", "2027-01-05T08:00Z"],
  ["2027-07-01T09:00:00Z", "2027-07-01T09:00Z"],
  ["2027-07-01T09:00:00-04:00", "2027-07-01T13:00Z"],
])("%s in Vienna is %s", (text, utc) => expect(instantOf(text, "Europe/Vienna")).toBe(Date.parse(utc)));

test.each(["tomorrow", "2027-02-30T09:00", "2027-13-01T09:00", "2027-07-01T25:00", "2027-07-01T09:00 PM"])(
  "%s is no time",
  (text) => expect(() => instantOf(text, "Europe/Vienna")).toThrow("not a date and time"),
);
