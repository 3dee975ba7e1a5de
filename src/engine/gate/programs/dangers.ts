// Programs that do lasting harm with certain arguments.
import { basename } from "node:path";
import { type Concern, grave, hardline } from "../concern.ts";
import { hasFlag, type Invocation, isKnown, operandsOf, setOf, tableOf } from "../shell/invocation.ts";
import { SHELLS } from "../shell/wrappers.ts";
import { isInterpreter, runsInput } from "./interpreters.ts";

const BY_NAME = grave(
  "It ends processes by name, which can hit others than the one meant. Stop a job that you started by its id instead, as with the process tool.",
);
const DATABASE = grave("It erases data in a database.");
const DISK = hardline("It would format or erase a disk.");
export const DEVICE = /^\/dev\/([shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|md\d|dm-\d|mapper\/|loop\d)/;
const NAMES_DEVICE = new RegExp(`(^| )(${DEVICE.source.slice(1)}|\\0)`);
const DATABASE_TASK =
  /(^| )(db[:-](drop|reset|purge|wipe|schema:load|migrate:(reset|undo:all))|migrate:(fresh|reset|refresh)|schema:drop|ecto\.(drop|reset)|(db|migrate) (reset|drop)|--force-reset|--accept-data-loss|manage\.py (flush|reset_db|migrate \S+ zero)|migrate:rollback --all)\b/;

/** Each with the arguments that make it dangerous. */
const DANGERS = tableOf<[RegExp, Concern]>({
  pkill: [/^(?!-0 |(-\w+ )?-P \S+$)/, BY_NAME],
  "killall killall5 taskkill taskkill.exe skill": [/^(?!-0 |-l$)/, BY_NAME],
  tmux: [/\bkill-server\b/, grave("It ends every tmux session.")],
  pm2: [/^(kill|(delete|stop) all)/, BY_NAME],
  "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard": [NAMES_DEVICE, DISK],
  "wipefs fdisk sfdisk cfdisk gdisk sgdisk parted": [/^(?!.*(-l\b|--list|print|-p\b|--dump))(.* )?\/dev\//, DISK],
  diskutil: [/^(erase|zero|random|secureErase|partition|reformat|apfs (delete|erase))/i, DISK],
  cryptsetup: [/\b(luksFormat|erase|luksErase)\b.* \/dev\//, DISK],
  "zpool zfs lvremove vgremove pvremove": [/^(destroy|-f|\/dev)/, grave("It destroys a storage volume.")],
  "shred srm wipe": [/^/, grave("It overwrites files so that they cannot be recovered.")],
  "dropdb dropuser": [/^/, DATABASE],
  mysqladmin: [/\bdrop\b/, DATABASE],
  "pg_restore mongorestore": [/(^| )(-c|--clean|--drop)\b/, DATABASE],
  "redis-cli valkey-cli": [/\b(flushall|flushdb|del|unlink|shutdown)\b/i, DATABASE],
  "alembic flyway liquibase dbmate goose sqlx diesel migrate drizzle-kit": [
    /\b(downgrade base|clean|drop(-?all)?|reset)\b/i,
    DATABASE,
  ],
  "prisma supabase rails rake artisan php mix sequelize sequelize-cli knex typeorm python python3 npm pnpm yarn bun make":
    [DATABASE_TASK, DATABASE],
  "manage.py django-admin django": [/^(flush|reset_db|migrate \S+ zero)\b/, DATABASE],
  hg: [/^(purge|strip|revert|(update|up) .*(-C|--clean))\b/, grave("It discards uncommitted changes.")],
  svn: [/^(revert|cleanup .*--remove)/, grave("It discards uncommitted changes.")],
  jj: [/^(abandon|restore)\b/, grave("It discards changes.")],
});

const SQL_CLIENTS = setOf(`psql pgcli mysql mycli mariadb sqlite3 sqlite litecli duckdb sqlcmd sqlplus clickhouse
  clickhouse-client cockroach cqlsh snowsql usql turso mongo mongosh prisma wrangler`);
const DESTRUCTIVE_SQL =
  /\b(drop\s+(table|database|schema|index|view|materialized|user|role|column|owned|keyspace|type|function)|truncate\s+[\w"`]|delete\s+from|alter\s+table\s+\S+\s+drop)|\bupdate\s+\S+\s+set\b(?![^;]{0,2000}\bwhere\b)|\.(drop|dropDatabase|deleteMany|remove)\(/i;
const DOWNLOADERS = setOf("curl wget fetch http https xh aria2c nc ncat");
const LOOPBACK = /^(\w+:\/\/)?(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)?(:[\d\0\x01]+|\/|$)/;
/** What `eval "$(...)"` is commonly used for: a tool prints its own shell set-up. */
const SETS_UP_SHELL = /^(ssh-agent|dircolors)\b|^\S+ (env|init|shellenv|hook|shell\S*|activate|export)\b/;

const TASK_RUNNERS = setOf("npm pnpm yarn bun make just task mise rake");
const PUBLISHING =
  /^(publish|deploy|release)(:(?!.*(dry|check|test|build|notes|local))\S*|[-_](prod\w*|staging))?(\.(sh|[mc]?[jt]s|py))?$/;

/** A project's own script, which only its name tells about. */
function publishesByName({ name, args }: Invocation): boolean {
  const operands = operandsOf(args, ["-C", "--filter", "-F", "--prefix", "-w", "--workspace"]);
  const task = TASK_RUNNERS.has(name) ? operands[/^run(-script)?$/.test(operands[0] ?? "") ? 1 : 0] : undefined;
  const script = SHELLS.has(name) || isInterpreter(name) ? basename(operands[0] ?? "") : name;
  // To make and its kind, a release is a sort of build.
  if (task === "release" && /^(make|just|task)$/.test(name)) return false;
  return PUBLISHING.test(task ?? script) && !hasFlag(args, "--dry-run", "--help", "-n");
}

export function dangerOf(call: Invocation): Concern | undefined {
  const { name, args, feeds } = call;
  if (call.forkBomb) return hardline("It is a fork bomb.");
  const text = args.join(" ");
  const [when, concern] = DANGERS.get(name.replace(/^(mkfs|newfs)[._].*/, "$1")) ?? [];
  if (when?.test(text) && !hasFlag(args, "--help", "--version")) return concern;
  if (name === "kill" && !hasFlag(args.slice(0, 1), "-0", "-l")) {
    if (args.length > 1 && args.at(-1) === "-1") return grave("It ends every process that it may.");
    if (!isKnown(text) && feeds.some((feed) => /^(pgrep|pidof|ps)$/.test(feed.name))) return BY_NAME;
  }
  if (SQL_CLIENTS.has(name)) {
    const sql = `${text};${call.input ?? ""}`.replace(/(?<=[(,=] ?|like )'[^'\n]*'/gi, "''");
    const isScratch = (arg: string) =>
      arg === ":memory:" || (/^\/tmp\/[\w./-]+$/.test(arg) && !call.cwd.startsWith("/tmp/"));
    const scratch = /^(sqlite3?|duckdb)$/.test(name) && isScratch(operandsOf(args)[0] ?? "");
    if (DESTRUCTIVE_SQL.test(sql) && !scratch) return DATABASE;
  }
  if (DOWNLOADERS.has(name) && /(^| )(-\w*X ?|--(request|method)[ =])?DELETE( |$)/i.test(text)) {
    const urls = operandsOf(args).filter((word) => /^\w+:\/\/|^localhost|^127\./.test(word));
    if (urls.length === 0 || !urls.every((url) => LOOPBACK.test(url)))
      return grave("It deletes something on a server.");
  }
  return publishesByName(call) ? grave("By its name, it publishes or deploys something.") : unseenCodeOf(call);
}

/** Code that arrives while the line runs cannot be judged. */
function unseenCodeOf(call: Invocation): Concern | undefined {
  const { name, args, feeds } = call;
  const shell = SHELLS.has(name) || name === "source" || name === "." || name === "fish";
  const [script] = operandsOf(args);
  const piped = shell
    ? !script || /^(-|\/dev\/stdin)$/.test(script) || hasFlag(args, "-s")
    : isInterpreter(name) && runsInput(call);
  const computed = !isKnown(name) || ((shell || isInterpreter(name)) && /^\0\x01?$/.test(script ?? ""));
  if (!computed && !(piped && call.input === undefined)) return undefined;
  if (feeds.some((feed) => DOWNLOADERS.has(feed.name))) return grave("It runs code that it has just downloaded.");
  if (call.wraps || feeds.some((feed) => SETS_UP_SHELL.test(feed.words.join(" ")))) return undefined;
  if (!isKnown(name) || (shell && piped && feeds.some((feed) => feed.name !== "cat")))
    return grave("What it runs is only known once it runs.");
  return undefined;
}
