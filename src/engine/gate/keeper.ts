// The gate at work: it gathers the rules, decides, asks, and saves what the user says.
import { once } from "../../base/once.ts";
import { shellQuote } from "../../base/text.ts";
import type { Gate, Permit, PermitRequest, Verdict } from "../../plugin/services.ts";
import type { Effect } from "../../plugin/tool.ts";
import type { PermissionMode } from "../../protocol/names.ts";
import { decide, type Decision, type Grounds, hookDigest, hooksOf } from "./decide.ts";
import type { GateParts } from "./gate.ts";
import { secretConcern, type Terrain, terrainFor } from "./paths.ts";
import { partsOf } from "./programs/index.ts";
import { filesAtRisk, type Offer, questionFor } from "./question.ts";
import { hooksAt } from "./repository.ts";
import { activate, type ActiveRule } from "./rules/match.ts";
import { policyFor, type SavedRule } from "./rules/policy.ts";
import { registriesOf } from "./rules/registries.ts";
import { type Purpose, ruleFor } from "./rules/suggest.ts";
import { parseRule, type Rule, rulesIn } from "./rules/syntax.ts";
import { reaching, type Subject, subjectsOf } from "./subjects.ts";

interface Case {
  subjects: Subject[];
  grounds: Grounds;
}

export function createKeeper(parts: GateParts, readable: ReadonlySet<string>): Omit<Gate, "offer"> {
  const { places, env, commandPath, settings, exec, secrets } = parts;
  const policy = policyFor({ ...places, workspace: places.origin ?? places.workspace });
  const registries = once(() => registriesOf(inForce().terrain));
  /** Hosts that the user has allowed for this session. */
  let forSession: Rule[] = [];
  let saved: Rule[] | undefined;
  /** Secret files that the user has let a call read. */
  const opened = new Set<string>();
  const asking = new Map<string, Promise<Permit>>();

  let cached: { from: unknown[]; terrain: Terrain; rules: ActiveRule[] } | undefined;
  function inForce() {
    const { permissions } = settings();
    const from = [permissions, saved, forSession];
    if (cached?.from.every((source, index) => source === from[index])) return cached;
    const terrain = {
      ...terrainFor(places, env, exec.boundary, permissions.add_dirs, parts.blobFolder),
      readable,
      commandPath,
    };
    const rules = [...rulesIn(settings(), parts.layers()), ...(saved ?? []), ...forSession];
    return (cached = { from, terrain, rules: rules.map((rule) => activate(rule, terrain)) });
  }
  const firstHooks = hooksAt(places.workspace, [], inForce().terrain);

  async function caseFor(
    effects: Effect[],
    mode: PermissionMode,
    objections: Verdict[] = [],
    tool?: Subject["tool"],
  ): Promise<Case> {
    saved = await policy.rules();
    const { terrain, rules } = inForce();
    const sandboxed = !effects.some(({ kind }) => kind === "run") || (await exec.sandbox()) !== "none";
    const followLinks = rules.some(
      ({ kind, decision }) => decision !== "allow" && (kind === "read" || kind === "write"),
    );
    const circumstances = { terrain, manual: mode === "manual", sandboxed, followLinks };
    const subjects = effects.flatMap((effect) => subjectsOf(effect, circumstances));
    if (subjects.length === 0) subjects.push({ kind: "other" });
    for (const subject of subjects) subject.tool = tool;
    const held = { subjects, grounds: { mode, rules, objections, terrain, firstHooks } };
    if (subjects.some(({ kind }) => kind === "network")) await markRegistries(held);
    return held;
  }

  /** Finding the registries starts programs, so it waits until the answer can change a decision. */
  async function markRegistries({ subjects, grounds }: Case): Promise<void> {
    const restricted = grounds.rules.some(({ kind, decision }) => kind === "family" && decision !== "allow");
    if (!restricted && decide(subjects, grounds).decision === "allow") return;
    const known = await registries();
    for (const subject of subjects)
      if (subject.kind === "network" && known.has(`${subject.host}:${subject.port ?? 443}`))
        Object.assign(subject, { family: "registries", concern: reaching(subject, "a package registry") });
  }

  const allowing = (rules: string[], source: string) =>
    rules.map((rule) => parseRule({ rule, decision: "allow", source, saved: false }));

  /** One rule for each subject, or none if any of them has none. */
  function rulesFor(subjects: Subject[], purpose: Purpose): string[] {
    const rules = subjects.map((subject) => ruleFor(subject, purpose, inForce().terrain, secrets.mask));
    if (!rules.every((rule) => rule !== undefined)) return [];
    const exact = rules.find((rule) => rule.startsWith("Exact("));
    return exact && subjects.every(({ line }) => line === subjects[0]!.line) ? [exact] : [...new Set(rules)];
  }

  /** The flag is tried before it is offered. */
  function remedyFor({ subjects, grounds }: Case, { open }: Decision): string | undefined {
    const works = (change: Partial<Grounds>) => decide(subjects, { ...grounds, ...change }).decision === "allow";
    const rules = rulesFor(open, "flag");
    const added = allowing(rules, "flags").map((rule) => activate(rule, grounds.terrain));
    const paired = rules.every((rule) => /^[^()]*(\([^()]*(\([^()]*\)[^()]*)*\))?$/.test(rule));
    if (rules.length > 0 && paired && works({ rules: [...grounds.rules, ...added] }))
      return `--allowedTools ${shellQuote(rules.join(","))}`;
    return works({ mode: "yolo" }) ? "--yolo" : undefined;
  }

  function offerFor({ open, insisted }: Decision): Offer {
    const own = open.filter(({ rider }) => !rider);
    const coverable = !insisted && open.every(({ concern }) => concern?.level !== "extend");
    const allow = coverable ? rulesFor(open, "allow") : [];
    const lasting = allow.length > 0 && open.every(({ kind }) => kind === "network");
    return { allow, deny: rulesFor(own.length > 0 ? own : open, "deny"), lasting };
  }

  async function reasonWithFiles({ reason, open }: Decision): Promise<string> {
    const discarding = open.flatMap((subject) =>
      subject.kind === "command" && subject.part.discards ? subject.part : [],
    );
    const sentences = new Set([reason]);
    for (const part of discarding.slice(0, 3))
      sentences.add((await filesAtRisk(part, exec).catch(() => undefined)) ?? reason);
    return [...sentences].join(" ");
  }

  async function askUser(request: PermitRequest, held: Case, decision: Decision, offer: Offer): Promise<Permit> {
    const line = decision.open.find((subject) => subject.line?.leaves)?.line;
    // Taken before the question, so that an "always" vouches only for what was there when the user looked.
    const hooks = line && [...new Set(hooksOf(line, held.grounds.terrain).map(hookDigest))];
    const reason = await reasonWithFiles(decision);
    const answer = await parts.ask(await questionFor(request, reason, offer), request.signal);
    const { choice, text = "" } = answer ?? {};
    const save = (rules: string[], entry: Omit<SavedRule, "rule">) =>
      policy.save(rules.map((rule) => ({ rule, ...entry })));

    if (choice === "always_allow" && offer.allow.length > 0) await save(offer.allow, { decision: "allow", hooks });
    if (choice === "always_deny" && offer.deny.length > 0) await save(offer.deny, { decision: "deny" });
    if (choice === "allow" && offer.lasting) forSession = [...forSession, ...allowing(offer.allow, "this session")];
    if (choice === "allow" || choice === "always_allow") {
      for (const effect of request.effects) if (effect.kind === "read") opened.add(effect.path);
      return { allowed: true, unsandboxed: decision.leaves };
    }
    const refused = { allowed: false, unsandboxed: false };
    if (choice || text.trim())
      return { ...refused, reason: `${reason} The user said no${text.trim() ? `: ${text.trim()}` : "."}` };
    const why = answer
      ? "The user was asked and gave no answer."
      : "That needs the user's approval, and nobody is there to ask.";
    return { ...refused, reason: `${reason} ${why}`, remedy: remedyFor(held, decision) };
  }

  return {
    async judge(effects, mode = settings().permission) {
      const { subjects, grounds } = await caseFor(effects, mode);
      const { decision, reason } = decide(subjects, grounds);
      return { decision, reason };
    },

    async permit(request) {
      const { effects, objections, tool, target } = request;
      const held = await caseFor(effects, settings().permission, objections, { name: tool, target });
      const decision = decide(held.subjects, held.grounds);
      if (decision.decision === "allow") return { allowed: true, unsandboxed: decision.leaves };
      if (decision.decision === "deny")
        return {
          allowed: false,
          unsandboxed: false,
          reason: await reasonWithFiles(decision),
          remedy: remedyFor(held, decision),
        };

      const offer = offerFor(decision);
      const key = JSON.stringify(offer.lasting ? offer.allow : [tool, target, effects]);
      // Two calls of one MCP tool have the same effects and different arguments.
      if (effects.some(({ kind }) => kind !== "read" && kind !== "network"))
        return askUser(request, held, decision, offer);
      if (!asking.has(key))
        asking.set(
          key,
          askUser(request, held, decision, offer).finally(() => asking.delete(key)),
        );
      return asking.get(key)!;
    },

    async isContained(effect) {
      const { subjects } = await caseFor([effect], "manual");
      const { leaves, parts } = subjects[0]!.line!;
      if (!leaves && (await exec.sandbox()) !== "none") return true;
      return parts.every(({ readOnly }) => readOnly) && subjects.every(({ kind }) => kind !== "write");
    },

    mayRead(path) {
      const { terrain, rules } = inForce();
      const subject: Subject = { kind: "read", path, concern: secretConcern(path, terrain) };
      const ruled = (decision: Verdict["decision"]) =>
        rules.some((rule) => rule.decision === decision && rule.applies(subject));
      if (!saved || ruled("deny")) return false;
      if (opened.has(path)) return true;
      return (
        !ruled("ask") &&
        (!subject.concern ||
          ruled("allow") ||
          (settings().permission === "yolo" && exec.boundary.accessTo(path) !== "hidden"))
      );
    },

    async rules() {
      saved = await policy.rules();
      return inForce().rules.map(({ rule, decision, source, saved }) => ({ rule, decision, source, saved }));
    },

    forget: policy.forget,

    async warm() {
      if (saved) return;
      // Judging once compiles the parser and the tables, and has the boundary survey the disk.
      const { subjects, grounds } = await caseFor([{ kind: "read", path: places.workspace }], "ask");
      decide(subjects, grounds);
      partsOf("cd . && git status | head -1 >/dev/null", places.workspace, grounds.terrain);
    },
  };
}
