// Loaded into every process of these tests: a connection to anything but this machine fails, and is written down.
const { appendFileSync } = require("node:fs");
const { Socket } = require("node:net");

const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === "object" ? !first.path && first.host : typeof second === "string" && second;
  if (!host || host === "127.0.0.1") return connect.apply(this, args);
  appendFileSync(process.env.STRAY_CONNECTIONS, `${host}\n`);
  process.nextTick(() => this.destroy(new Error(`A test must not reach ${host}.`)));
  return this;
};
