import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { emptyContext, foldContext } from "../../src/session/context.ts";
import { openInProcess } from "../support/host.ts";
import { call, createProject, MODELS } from "../support/project.ts";

const words = fc.string({ unit: "binary", maxLength: 12 }).map((text) => `<${text}>`);
const anyCall = fc.oneof(
  fc
    .record({ text: words, fail: fc.boolean(), tell: fc.boolean(), reads: fc.boolean() })
    .map((args) => call("echo", args)),
  fc.constantFrom(call("echo", '{"text": nope'), call("echo", {}), call("teleport"), {
    ...call("echo", { text: "\ud83d" }),
    id: "reused",
  }),
);
const reply = fc.record(
  { text: words, thinking: words, calls: fc.array(anyCall, { minLength: 1, maxLength: 3 }), cutOff: fc.boolean() },
  { requiredKeys: ["calls"] },
);
const turns = fc.array(fc.tuple(words, fc.array(reply, { maxLength: 3 })), { minLength: 1, maxLength: 3 });
const wires = fc.constantFrom(...Object.keys(MODELS));

function echoPlugin(runs) {
  return {
    name: "echo",
    setup(api) {
      api.tool({
        name: "echo",
        description: "Says its text back.",
        input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
        effects: ({ reads }) => (reads ? [{ kind: "read", path: api.places.workspace }] : []),
        run({ text, fail, tell }) {
          runs.push(text);
          if (tell) api.tell(`Heard ${text}`);
          if (fail) throw new Error(text);
          return text;
        },
      });
    },
  };
}

async function playTurns(project, wire, script, runs = []) {
  const model = await project.serve([], { wire, bindThinking: true });
  const session = await openInProcess(project, model, [echoPlugin(runs)]);
  for (const [input, steps] of script) {
    model.steps.push(...steps);
    expect(await session.run(input)).toMatchObject({ outcome: "done" });
  }
  await session.close();
  return { model, path: session.opened.path };
}

/** What a prompt says, whichever way a wire lays it out. */
function saidIn({ system, messages }) {
  const said = messages.flatMap((message) => {
    if (message.role === "results") return message.results.map(({ callId, parts }) => `${callId}: ${parts[0].text}`);
    return message.parts.flatMap((part) =>
      part.type === "call" ? [`${part.id} ${part.name}`] : part.type === "text" ? [part.text] : [],
    );
  });
  return [system, ...said];
}
const sentIn = ({ blocks }) =>
  blocks.flatMap(
    ({ kind, id, name, text }) => ({ text: [text], call: [`${id} ${name}`], result: [`${id}: ${text}`] })[kind] ?? [],
  );

test("every request is the fold of the log before its reply", () =>
  fc.assert(
    fc.asyncProperty(wires, turns, async (wire, script) => {
      const project = createProject({ git: false });
      const { model, path } = await playTurns(project, wire, script);
      const context = emptyContext();
      const folded = [];
      for (const event of project.events(path)) {
        if (event.type === "model.responded") folded.push(saidIn(context));
        foldContext(context, event);
      }
      expect(model.requests.map(sentIn)).toEqual(folded);
    }),
    { numRuns: 40 },
  ));

test("a log cut at any byte resumes to a valid request, and no call runs again", () =>
  fc.assert(
    fc.asyncProperty(wires, turns, fc.nat(1000), async (wire, script, where) => {
      const project = createProject({ git: false });
      const { model, path } = await playTurns(project, wire, script);
      const whole = readFileSync(path);
      const firstInput = whole.indexOf("\n", whole.indexOf("input.queued")) + 1;
      const kept = whole.subarray(0, firstInput + Math.round(((whole.length - firstInput) * where) / 1000));
      writeFileSync(path, kept);

      const runs = [];
      const resumed = await openInProcess(project, model, [echoPlugin(runs)], { resume: "latest" });
      expect(await resumed.run("Go on.")).toMatchObject({ outcome: "done" });
      await resumed.close();
      expect(model.requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
      expect(runs).toEqual([]);
      expect(model.requests.at(-1).text).toContain(script[0][0]);
      const wholeLines = kept.subarray(0, kept.lastIndexOf("\n") + 1);
      expect(readFileSync(path).subarray(0, wholeLines.length)).toEqual(wholeLines);
      expect(project.events(path).map(({ seq }) => seq)).toEqual(project.events(path).map((_, index) => index + 1));
    }),
    { numRuns: 60 },
  ));
