// What runs around and inside bubblewrap. Descriptors: 0 and 1 carry orders and reports, 3 wakes the porter, 4 is the porter's
// channel to snaffle, and 5 serves the start.
import { shellQuote } from "../../base/text.ts";
import { RUN_WHEN_TOLD } from "../job.ts";
import { JOB_VARIABLE } from "../processes.ts";

/** `--die-with-parent` holds only once bubblewrap is up. Until snaffle says that it is, this watches for snaffle's end. */
export const GUARDED_START = '(read -r _ <&5 || kill -9 0) >&- 2>&- 3<&- 4<&- & exec "$@"';

/** The pipe on its input, which nothing writes, becomes its output. */
const JOB = `exec >/proc/self/fd/0 2>&1 </dev/null; echo ready $$ >&7; ${RUN_WHEN_TOLD}`;

/** A short-lived Node that makes sockets in the sandbox's network and passes them out. */
const PORTER = `
const net = require("node:net");
process.on("message", ({ id, verb, host, port }) => {
  if (!verb) process.exit();
  const handle = verb === "listen" ? net.createServer().listen({ host, port }) : net.connect({ host, port }).pause();
  handle.on("error", () => process.send({ id }));
  handle.on(verb === "listen" ? "listening" : "connect", () => process.send({ id }, handle, () => handle.close?.()));
});
process.send({ id: 0 });`;

export interface Programs {
  bash: string;
  setsid: string;
}

/**
 * Process 1. For each line that starts with `word`, it runs one job in the foreground: there the job's signals are as a terminal
 * would leave them, and the wait reaps orphans. Any other line means that a job died while reading, so nothing more is trusted.
 */
export const supervisor = ({ bash, setsid }: Programs, word: string): string => `
unset SNAFFLE_SUPERVISOR NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
exec 6<&0 7>&1 </dev/null >/dev/null
porters() {
  while read -r _ <&3; do
    NODE_OPTIONS= NODE_EXTRA_CA_CERTS= NODE_USE_ENV_PROXY= NODE_CHANNEL_FD=4 ${shellQuote(process.execPath)} -e ${shellQuote(PORTER)} 6<&- 7>&-
    echo left >&7
  done
}
porters & _porters=$!
while read -r _word _job <&6 && [ "$_word" = ${word} ]; do
  kill -0 $_porters || { echo left >&7; porters & _porters=$!; }
  : | ${JOB_VARIABLE}=$_job ${shellQuote(setsid)} ${shellQuote(bash)} -c ${shellQuote(JOB)} bash 3<&- 4<&-
  echo exit $? >&7
done`;
