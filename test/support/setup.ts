import fc from "fast-check";

// A fixed seed makes a failure repeat. SEED=n explores other cases.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270102) });
