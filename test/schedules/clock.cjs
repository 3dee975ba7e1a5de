// Loaded into a daemon with --require. Its clock runs ahead by the milliseconds in the file CLOCK_FILE.
const { readFileSync } = require("node:fs");

const { CLOCK_FILE, CLOCK_HURRY = 1 } = process.env;
const [realNow, realTimeout] = [Date.now, setTimeout];

Date.now = () => realNow() + Number(readFileSync(CLOCK_FILE, "utf8"));
// Long timers are shorter by CLOCK_HURRY, for tests that wait for one.
globalThis.setTimeout = (work, ms, ...args) => realTimeout(work, ms >= 10_000 ? ms / CLOCK_HURRY : ms, ...args);
