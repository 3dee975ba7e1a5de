// The connection, the tables and the queue. pg-boss owns the queue, its leases and its retries.
import { PgBoss } from "pg-boss";
import { codeOf, messageOf, UsageError, UserError } from "../../base/errors.ts";

export const QUEUE = "snaffle-runs";
/** Where a job goes that has used up its retries. */
export const GIVEN_UP = "snaffle-runs-given-up";
/** A worker that is silent for this long loses its tasks. pg-boss allows no less. */
export const HEARTBEAT_SECONDS = 10;
const WATCH_SECONDS = 3;
const WEEK_SECONDS = 7 * 86_400;

/** One entry for each version of the schema. Add to the end, and never edit one. */
const MIGRATIONS = [
  `create table snaffle.batches (name text primary key, budget float8, spent float8 not null default 0);
   create table snaffle.runs (
     id bigint generated always as identity primary key,
     batch text not null references snaffle.batches on delete cascade,
     key text not null,
     spec json not null,
     base text not null,
     state text not null check (state in ('waiting', 'running', 'finished', 'failed', 'cancelled', 'unfunded')),
     job uuid not null unique,
     delivery int not null default -1,
     worker text,
     spent float8 not null default 0,
     ended json,
     unique (batch, key));
   create table snaffle.steps (
     run bigint references snaffle.runs on delete cascade,
     number int,
     log text not null,
     patch bytea not null,
     blobs json not null,
     primary key (run, number));
   create table snaffle.pauses (model text primary key, until timestamptz not null);`,
];

/** Sent as one message, this is one transaction, so a client that stalls cannot sit on the lock. */
const MIGRATE = `
  select pg_advisory_xact_lock(hashtext('snaffle.schema'));
  create schema if not exists snaffle;
  create table if not exists snaffle.versions (version int primary key);
  ${MIGRATIONS.map(
    (statements, index) => `do $$ begin
      insert into snaffle.versions values (${index + 1}) on conflict do nothing;
      if found then ${statements} end if;
    end $$;`,
  ).join("\n")}`;

/** Of two that make a schema at once, the second can be told that it is a duplicate, "if not exists" or not. By then it is there. */
const orOnceMore = (setUp: () => Promise<unknown>) =>
  setUp().catch((error: unknown) => (codeOf(error) === "23505" ? setUp() : Promise.reject(error)));

export type Database = Awaited<ReturnType<typeof openDatabase>>;

/** A worker passes `onError`, and also looks out for workers that have died. */
export async function openDatabase(url: string, onError?: (error: Error) => void) {
  if (!/^postgres(ql)?:\/\//.test(url))
    throw new UsageError("SNAFFLE_DATABASE_URL must look like postgres://USER:PASSWORD@HOST/DATABASE.");
  const boss = new PgBoss({
    connectionString: url,
    application_name: "snaffle",
    schema: "snaffle_queue",
    max: 4,
    connectionTimeoutMillis: 5000,
    schedule: false,
    supervise: onError !== undefined,
    superviseIntervalSeconds: WATCH_SECONDS,
    monitorIntervalSeconds: WATCH_SECONDS,
    openTelemetry: { enabled: false },
    // These two are pg's. Without them, a connection that the network has dropped would wait for ever.
    ...({ keepAlive: true, query_timeout: 60_000 } as object),
  });
  boss.on("error", onError ?? (() => {}));
  const query = async <Row>(text: string, ...values: unknown[]) =>
    (await boss.getDb().executeSql(text, values)).rows as Row[];

  try {
    await orOnceMore(() => boss.start());
    await orOnceMore(() => query(MIGRATE));
    const [found] = await query<{ version: number }>("select max(version) as version from snaffle.versions");
    if (found!.version > MIGRATIONS.length)
      throw new Error(`a newer snaffle has set it up, with schema ${found!.version}. Update this one`);
    const lasting = { expireInSeconds: WEEK_SECONDS, retentionSeconds: 52 * WEEK_SECONDS, deleteAfterSeconds: 3600 };
    await boss.createQueue(GIVEN_UP, { retryLimit: 8, retryDelay: 10 });
    await boss.createQueue(QUEUE, {
      ...lasting,
      heartbeatSeconds: HEARTBEAT_SECONDS,
      retryLimit: 8,
      deadLetter: GIVEN_UP,
    });
  } catch (error) {
    await boss.stop({ graceful: false }).catch(() => {});
    throw new UserError(`Cannot use the database in SNAFFLE_DATABASE_URL: ${messageOf(error) || codeOf(error)}.`);
  }
  return { boss, query, close: () => boss.stop({ graceful: false }) };
}

/** The server or the way to it is down, as opposed to a statement that it refused. */
export const isOutage = (error: unknown): boolean =>
  /^(E[A-Z_]+|08...|53300|57P0.)$/.test(codeOf(error) ?? "") || /^Connection terminated|timeout/.test(messageOf(error));
