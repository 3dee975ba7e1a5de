// Commands that erase what a database, a queue or a backup holds. Undo cannot bring that back.
import { type Concern, grave } from "../concern.ts";
import { hasFlag, type Invocation, operandsOf, setOf, tableOf } from "../shell/invocation.ts";
import { oneLinerOf, withoutStrings } from "./interpreters.ts";

const DATABASE = grave("It erases data in a database.");
const STORE = grave("It erases stored data.");

const TASK =
  /(^| )((db|database)[ :-](drop|reset|purge|wipe|destroy|schema:load|migrate:(reset|undo:all)|downgrade base)|(drop|reset|wipe)[:_-](db|database)|migrate:(fresh|reset|refresh)|(doctrine:)?(schema|database):drop|ecto\.(drop|reset)|migrate (reset|drop)|--force-reset|--accept-data-loss|manage\.py (flush|reset_db|migrate \S+ zero)|migrate:rollback --all|flyway:?[cC]lean|sql[:-]drop)\b/;

/** Each with the arguments that make it erase. */
const ERASERS = tableOf<[RegExp, Concern]>({
  "dropdb dropuser pg_dropcluster pg_resetwal": [/^/, DATABASE],
  mysqladmin: [/\bdrop\b/, DATABASE],
  "pg_restore mongorestore": [/(^| )(-c|--clean|--drop)\b/, DATABASE],
  "redis-cli valkey-cli": [/\b(flushall|flushdb|del|unlink|shutdown)\b/i, DATABASE],
  "alembic flyway liquibase dbmate goose sqlx diesel migrate drizzle-kit atlas": [
    /\b(downgrade base|clean|drop(-?all)?|reset|push .*--force)\b/i,
    DATABASE,
  ],
  "prisma supabase rails rake artisan php console mix flask dotnet wp drush sequelize sequelize-cli knex typeorm": [
    TASK,
    DATABASE,
  ],
  "python python3 npm pnpm yarn bun make just task mvn mvnw gradle gradlew": [TASK, DATABASE],
  "manage.py django-admin django": [/^(flush|reset_db|migrate \S+ zero)\b/, DATABASE],
  "etcdctl consul influx rabbitmqctl rabbitmqadmin celery kafka-topics kafka-topics.sh": [
    /(^| )(--)?(del|delete\w*|purge\w*|reset)( |$)/,
    STORE,
  ],
  "restic borg dvc mc s5cmd": [/^(?!.*--dry)(-\S+ (\S+ )?){0,4}(forget|prune|delete|gc|destroy|rm|rb)( |$)/, STORE],
});

const CLIENTS = setOf(`psql pgcli mysql mycli mariadb sqlite3 sqlite litecli duckdb sqlcmd sqlplus clickhouse
  clickhouse-client cockroach cqlsh snowsql usql turso mongo mongosh prisma wrangler cypher-shell`);
const STATEMENTS = [
  /\bdrop\s+(table|database|schema|index|view|materialized|user|role|column|owned|keyspace|type|function|extension|sequence|trigger)/i,
  /\b(truncate\s+[\w"`]|delete\s+(\w+\s+)?from|detach\s+delete|alter\s+table\s+\S+\s+drop)/i,
  // Without a condition, or with one that always holds.
  /\bupdate\s+\S+(\s+as)?(\s+\w+)?\s+set\b(?![^;]{0,2000}\bwhere\b(?!\s+(true|1\s*=\s*1)\s*(;|$)))/i,
  /\.(drop|dropDatabase|deleteMany|remove)\(|\.updateMany\(\s*\{\s*\}/i,
];
/** What empties a whole table or store, in the usual libraries. */
const LIBRARY_CALL =
  /\.((delete|destroy)_all\b|all\(\)\.delete\(|(deleteMany|delete_many)\(\s*(\{\s*\})?\)|(flush(all|db)|drop_all|drop_?database)\()/i;

/** To these, a `--help` that comes late is a key, or a word for the last command of a script. */
const HANDS_FLAGS_ON = setOf("redis-cli valkey-cli pnpm yarn bun just");

function erasesNothing({ name, args }: Invocation): boolean {
  const runsTests = name.startsWith("python") && args[0] === "-m" && /^(pytest|unittest)$/.test(args[1] ?? "");
  return runsTests || (hasFlag(args, "--help", "--version") && !HANDS_FLAGS_ON.has(name));
}

export function dataLossOf(call: Invocation): Concern | undefined {
  const { name, args, cwd, input = "" } = call;
  const [when, concern] = ERASERS.get(name) ?? [];
  if (when?.test(args.join(" ")) && !erasesNothing(call)) return concern;
  if (CLIENTS.has(name)) {
    const sql = `${args.join(" ")};${input}`.replace(/(?<=[(,=] ?|like )'[^'\n]*'/gi, "''");
    const [file = ""] = /^(sqlite3?|duckdb)$/.test(name) ? operandsOf(args) : [];
    const scratch = file === ":memory:" || (/^\/tmp\/[\w./-]+$/.test(file) && !cwd.startsWith("/tmp/"));
    if (!scratch && STATEMENTS.some((statement) => statement.test(sql))) return DATABASE;
  }
  const code = /^(rails|manage\.py)$/.test(name) ? `${args.join(" ")};${input}` : oneLinerOf(call);
  return code && LIBRARY_CALL.test(withoutStrings(code)) && !code.includes(":memory:") ? DATABASE : undefined;
}
