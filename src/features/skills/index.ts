import * as T from "../../base/json-schema.ts";
import { messageOf, UserError } from "../../base/errors.ts";
import { isWithin } from "../../base/files.ts";
import { head, oneLine } from "../../base/text.ts";
import { newFromUser } from "../../plugin/model.ts";
import type { Plugin, Turn } from "../../plugin/plugin.ts";
import type { Disposer } from "../../plugin/services.ts";
import { textOf } from "../../protocol/parts.ts";
import { indexOf } from "./listing.ts";
import { type Catalogue, catalogueOf, docsFolder, type Shelf, shelvesFor } from "./shelves.ts";

const INVOCATION = /^\s*\/([^\s/]+)(?:\s+([^]*))?$/;

/** A sub-agent takes over what its parent found. */
const catalogues = new WeakMap<object, Catalogue>();

const SkillInput = T.Object({
  name: T.String(),
  args: T.Optional(T.String()),
  install_from: T.Optional(T.String({ description: "Git URL or folder" })),
});

export const skills: Plugin = {
  name: "skills",
  async setup(api) {
    if (api.settings.bare) return;
    const { places, env } = api;
    let catalogue: Catalogue;
    let commands: Disposer[] = [];
    let turn: Turn;
    const forModel = () => [...catalogue.skills.values()].filter((skill) => skill.forModel);

    const shelves = () => [
      ...shelvesFor(places, env, api.found.plugins),
      ...(api.found.skills ?? []).map((each): Shelf => ({ ...each, kind: "skills", scope: "project" })),
    ];

    async function look(known?: Catalogue): Promise<void> {
      catalogue = known ?? (await catalogueOf(places, shelves()));
      catalogues.set(api.session, catalogue);
      for (const dispose of commands) dispose();
      commands = [];
      catalogue.skills.forEach(({ name, description, hint, forUser }) => {
        if (forUser) commands.push(api.command({ name, description: head(description, 200), argument: hint }));
      });
    }

    let offered: Catalogue;
    /** Lets the model read the skills' own files. */
    function offer(): void {
      if (offered === catalogue) return;
      offered = catalogue;
      for (const own of [
        docsFolder(),
        ...[...catalogue.skills.values()].map((each) => each.plugin?.root ?? each.folder),
      ])
        if (own && !isWithin(own, places.workspace) && !isWithin(places.userHome, own)) api.gate.offer(own);
    }

    const using = () => (offer(), import("./use.ts"));
    const parent = api.parent?.api;
    await look(parent?.places.workspace === places.workspace ? catalogues.get(parent.session) : undefined);
    api.on("onSettings", () => look());
    api.on("duringStep", offer);
    api.context({ name: "list of skills", text: () => indexOf(forModel()) });
    api.tool({
      name: "skill",
      description: "Load a skill, or ask to install one.",
      input: SkillInput,
      target: ({ name, install_from }) => (install_from ? `${name} from ${install_from}` : name),
      effects: async ({ name, install_from }) =>
        install_from ? (await import("./install.ts")).effectsOf(name, install_from, places) : [],
      async run({ name, args = "", install_from }) {
        if (install_from) {
          const { install } = await import("./install.ts");
          return install(install_from, { places, env, names: [name] }).finally(() => look());
        }
        // It may have been written since the last look.
        if (!catalogue.skills.has(name)) await look();
        const skill = catalogue.skills.get(name);
        const { expand, search } = await using();
        if (!skill?.forModel) return search(forModel(), name);
        const view = { type: "text", text: oneLine(skill.description) } as const;
        return { content: await expand(api, skill, args, turn), keep: `skill ${name}`, view };
      },
    });

    api.on("onInput", async ({ source, text }) => {
      const name = source === "user" && INVOCATION.exec(text)?.[1];
      if (!name) return;
      if (!catalogue.skills.has(name)) await look();
      const skill = catalogue.skills.get(name);
      if (skill?.forUser === false)
        throw new UserError(`${name} is for the model to load: it says user-invocable: false.`);
      const broken = skill ? [] : catalogue.skipped.filter(({ state }) => state === "broken");
      const meant = broken.find((each) => each.name === name);
      if (meant) throw new UserError(`/${name} cannot be used. ${meant.path}: ${meant.reason}`);
      // Its name may be in a header that could not be read.
      for (const { path, reason } of broken) api.note(`${path} was skipped: ${reason}`, { level: "warning" });
    });
    // The message stays as it was typed, and the skill follows it. Its commands need a turn to pass the gate in.
    api.on("beforeStep", async (current) => {
      turn = current;
      for (const { parts } of newFromUser(api.session.prompt, "skills")) {
        const [, name = "", argument = ""] = INVOCATION.exec(textOf(parts.slice(-1))) ?? [];
        const skill = catalogue.skills.get(name);
        if (!skill?.forUser) continue;
        const text = await (await using()).expand(api, skill, argument.trim(), turn).catch((error: unknown) => {
          const fault = `/${name} could not be loaded. ${messageOf(error)}`;
          api.note(fault, { level: "warning" });
          return fault;
        });
        api.tell(text, { keep: true });
      }
    });

    api.command({
      name: "skills",
      description: "List the skills, and those that were skipped",
      run: async () => (await look(), (await import("./table.ts")).tableOf(catalogue)),
    });
    api.on("diagnose", async () => (await import("./table.ts")).findingsOf(await catalogueOf(places, shelves())));
  },
};
