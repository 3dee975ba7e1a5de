// What each key does, in the order of who may take it: a question, the completion list, a shortcut, the editor.
import type { SessionClient } from "../../../client/session.ts";
import type { Desk } from "../desk.ts";
import { decodePrintableKey, parseKey } from "../pi.ts";
import type { Composer } from "./composer.ts";
import { readHistory } from "./history.ts";
import type { Questions } from "./questions.ts";

export interface KeyTargets {
  desk: Desk;
  composer: Composer;
  questions: Questions;
  expand(): void;
  redraw(): void;
  suspend(): void;
  onChange(): void;
}

/** How long a first press waits for its second. */
const SECOND_PRESS_MS = { escape: 800, "ctrl+c": 2000 };

/** manual, ask, plan, and round again. The other modes are entered by name only. */
async function cycleMode(session: SessionClient): Promise<void> {
  const { permission, profile } = await session.call("session.status", {});
  if (profile === "plan") await session.call("session.configure", { permission: "manual", profile: "build" });
  else if (permission === "ask") await session.call("session.configure", { profile: "plan" });
  else await session.call("session.configure", { permission: permission === "manual" ? "ask" : "manual" });
}

export function createKeys({ desk, composer, questions, expand, redraw, suspend, onChange }: KeyTargets) {
  let pressed: { key: string; hint: string; timer: NodeJS.Timeout } | undefined;
  let showsKeys = false;

  function forgetPress(): void {
    clearTimeout(pressed?.timer);
    pressed = undefined;
    onChange();
  }

  function awaitSecond(key: keyof typeof SECOND_PRESS_MS, does: string): void {
    pressed = {
      key,
      hint: `${key.replace("escape", "esc")} again ${does}`,
      timer: setTimeout(forgetPress, SECOND_PRESS_MS[key]),
    };
  }

  async function searchHistory(): Promise<void> {
    const texts = new Set(
      readHistory(desk.surroundings.home)
        .map(({ text }) => text)
        .reverse(),
    );
    const choices = [...texts].map((text) => ({ id: text, label: text }));
    if (choices.length === 0) return;
    const { choice } = await questions.ask({ kind: "choice", title: "History", choices }, { expected: true }, true);
    if (choice) composer.replace(choice);
  }

  async function editExternally(): Promise<void> {
    const external = await import("./external.ts");
    await composer.editWith((text) => desk.face.lend(() => external.editExternally(desk.surroundings.home, text)));
  }

  /** These work while a question has the keys, too. */
  const anywhere: Record<string, () => unknown> = { "ctrl+o": expand, "ctrl+l": redraw, "ctrl+z": suspend };

  /** One that gives `false` leaves the key to the editor. */
  const shortcuts: Record<string, (again: boolean) => unknown> = {
    escape(again) {
      if (desk.busy) desk.interrupt();
      else if (!again) awaitSecond("escape", composer.isEmpty() ? "rewinds" : "clears");
      else if (composer.isEmpty()) return desk.submit("/rewind");
      else composer.clear();
    },
    "ctrl+c"(again) {
      if (again) return desk.leave(0);
      if (desk.busy) desk.interrupt();
      else composer.clear();
      awaitSecond("ctrl+c", "exits");
    },
    "ctrl+d": () => composer.isEmpty() && desk.leave(0),
    // A message that is entered next waits for the change.
    "shift+tab": () => (desk.ready = desk.ready.then(() => desk.attempt(() => cycleMode(desk.session!)))),
    "ctrl+r": searchHistory,
    "ctrl+g": editExternally,
    "ctrl+v": () => desk.run("paste"),
    up: () => composer.isEmpty() && desk.transcript.queued.size > 0 && desk.takeBack(),
  };

  function onKey(data: string): void {
    const key = parseKey(data);
    const typed = data.startsWith("\x1b[200~") || /^[^\x00-\x1f\x7f]/.test(data) ? data : decodePrintableKey(data);
    // A terminal's answer to a query is no key.
    if (!key && !typed) return;
    const again = pressed !== undefined && pressed.key === key;
    const showedKeys = showsKeys;
    showsKeys = false;
    forgetPress();

    if (key && Object.hasOwn(anywhere, key)) return void anywhere[key]!();
    if (questions.onKey(data, key, typed) || composer.complete(key)) return;
    if (showedKeys && (key === "escape" || typed === "?")) return;
    if (typed === "?" && composer.isEmpty()) return void (showsKeys = true);
    const done = key && Object.hasOwn(shortcuts, key) ? shortcuts[key]!(again) : false;
    if (done === false) composer.onKey(data, key);
    else void desk.attempt(() => done);
  }

  return { onKey, hint: () => pressed?.hint, showsKeys: () => showsKeys };
}
