/** Milliseconds that only pass, as timers count them. For waits and limits, which setting the clock must not move. */
export const steadyNow = (): number => process.uptime() * 1000;
