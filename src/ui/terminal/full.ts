// The full face: colour, an editor, dialogs, and the terminal's own scrollback.
import { basename } from "node:path";
import { createQueue } from "../../base/queue.ts";
import type { Desk } from "./desk.ts";
import { createDisplay } from "./display.ts";
import { drawBlock } from "./draw/block.ts";
import { drawPanel } from "./draw/panel.ts";
import { SPINNER_MS } from "./draw/status.ts";
import type { Face } from "./face.ts";
import { createFeed } from "./feed.ts";
import { createComposer } from "./input/composer.ts";
import { createKeys } from "./input/keys.ts";
import { createQuestions } from "./input/questions.ts";
import { createPager } from "./pager.ts";
import { shortPath } from "./paths.ts";
import { parseKey } from "./pi.ts";
import { BUILT_IN_THEMES, theme, type Theme, useTheme } from "./theme.ts";
import { createTty } from "./tty.ts";

export function fullFace(desk: Desk): Face {
  const { home, userHome, version } = desk.surroundings;
  const newFeed = () =>
    createFeed(
      desk.transcript,
      `${version} · ${shortPath(desk.folder, userHome)}${desk.attached ? " · in the daemon" : ""}`,
    );
  const onChange = () => display.request(0);
  let feed = newFeed();
  let begun = false;
  const inLine = createQueue();
  let chosenTheme: Theme | undefined;
  // Some terminals name their colours here. Those that answer a query correct it.
  let light = /;(7|15)$/.test(process.env.COLORFGBG ?? "");

  function applyTheme(): void {
    const next = chosenTheme ?? BUILT_IN_THEMES[light ? "light" : "dark"];
    if (next === theme) return;
    useTheme(next);
    display.redraw();
  }

  /** One borrower at a time. */
  const lend = <Value>(work: () => Promise<Value>, typed?: string) => inLine(() => handOver(work, typed));

  async function handOver<Value>(work: () => Promise<Value>, typed?: string): Promise<Value> {
    display.frame();
    display.pause();
    if (typed)
      tty.write(`${drawBlock({ kind: "typed", text: typed, seq: 0 }, undefined, tty.terminal.columns).join("\n")}\n`);
    await tty.letGo();
    try {
      return await work();
    } finally {
      // The other program's lines are of no known number, so nothing above them is drawn again.
      display.screen.disown();
      tty.hold();
      display.resume();
    }
  }

  function expand(): void {
    const question = questions.first;
    // What is being asked about comes last, and in full.
    const view = question && (question.view ?? { type: "text" as const, text: question.title });
    display.openPager(createPager(view ? [...feed.all(), { kind: "view", view, seq: 0 }] : feed.all(), Boolean(view)));
  }

  const tty = createTty({
    onKey(data) {
      const pager = display.pager();
      if (!pager) keys.onKey(data);
      else if (!pager.onKey(parseKey(data) ?? data)) display.closePager();
      onChange();
    },
    onResize: () => display.onResize(),
    onBackground(isLight) {
      light = isLight;
      applyTheme();
    },
    onDeath: () => display.pause(),
  });
  const composer = createComposer(desk, tty.terminal, onChange);
  const questions = createQuestions({ hasDraft: () => !composer.isEmpty(), onChange });
  const display = createDisplay(tty, {
    feed: () => feed,
    panel(width, rows) {
      tty.entitle(`${questions.first ? "? " : desk.running ? "● " : ""}snaffle · ${basename(desk.folder)}`);
      return drawPanel({ desk, composer, questions, ...keys }, width, rows);
    },
    changesIn: () => (desk.busy && !questions.first ? SPINNER_MS : undefined),
    questionWaits: () => questions.first !== undefined,
  });
  // The whole group stops, as it would for Ctrl+Z in a shell. The call returns once it has been continued.
  const suspend = () => lend(async () => process.kill(0, "SIGTSTP"));
  const keys = createKeys({ desk, composer, questions, expand, suspend, redraw: display.redraw, onChange });
  applyTheme();
  display.frame();

  return {
    lend,
    draft: composer.draft,
    attach: composer.attach,
    begin() {
      // The first session replaces the banner that was drawn while it opened. A later one goes under its predecessor.
      if (begun) display.screen.disown();
      else display.redraw();
      [feed, begun] = [newFeed(), true];
      onChange();
    },
    update(update) {
      if (update) feed.update(update);
      const event = update?.event;
      if (event?.type === "session.rewound") display.redraw();
      if (event?.type === "turn.ended" && event.outcome !== "interrupted")
        tty.notify(event.reason ?? (event.result || "Done"), false);
      display.request();
    },
    show(shown) {
      feed.show(shown);
      onChange();
    },
    ask(question, asking) {
      if (!asking.expected && desk.running) tty.notify(question.title, true);
      return questions.ask(question, asking);
    },
    async restyle(name) {
      const builtIn = name === "dark" || name === "light" ? BUILT_IN_THEMES[name] : undefined;
      chosenTheme = builtIn ?? (name === "auto" ? undefined : (await import("./theme-files.ts")).readTheme(home, name));
      applyTheme();
    },
    clear() {
      display.frame();
      display.screen.goHome();
    },
    async end() {
      display.closePager();
      display.frame();
      // A frame that had to wait for a module has been drawn by now.
      await new Promise(setImmediate);
      display.pause();
      await tty.letGo();
    },
  };
}
