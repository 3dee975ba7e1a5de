// The slash commands that belong to this front. All others come from the host.
import type { Desk } from "./desk.ts";

export interface FrontCommand {
  description: string;
  argument?: string;
  run(desk: Desk, argument: string): void | Promise<void>;
}

type Actions = typeof import("./actions.ts");

const action =
  (name: keyof Actions): FrontCommand["run"] =>
  async (desk, argument) =>
    (await import("./actions.ts"))[name](desk, argument);

export const FRONT_COMMANDS: Record<string, FrontCommand> = {
  help: { description: "List the commands and the keys", run: action("help") },
  new: { description: "Start a new session", run: action("startNew") },
  clear: { description: "Start a new session on a clear screen", run: action("clear") },
  sessions: { description: "Pick a session from any folder", run: action("sessions") },
  resume: { description: "Go on with one of this folder's sessions", argument: "[ID]", run: action("resume") },
  fork: { description: "Go on in a copy of this session", run: action("fork") },
  copy: { description: "Copy the last reply, or its last code block", argument: "[code]", run: action("copy") },
  image: { description: "Attach a picture or a PDF to the next message", argument: "FILE", run: action("image") },
  paste: { description: "Attach the picture on the clipboard", run: action("paste") },
  theme: { description: "Choose the colours", argument: "[NAME]", run: action("theme") },
  exit: { description: "Leave", run: (desk) => desk.leave(0) },
  quit: { description: "Leave", run: (desk) => desk.leave(0) },
};

export const KEYS: [keys: string, does: string][] = [
  ["/", "commands"],
  ["@", "mention a file"],
  ["!", "run a shell command"],
  ["shift+enter, ctrl+j", "new line"],
  ["↑", "history, or unqueue"],
  ["ctrl+r", "search history"],
  ["ctrl+g", "write in $EDITOR"],
  ["ctrl+v", "paste a picture"],
  ["esc", "interrupt"],
  ["esc esc", "rewind"],
  ["shift+tab", "change mode"],
  ["ctrl+o", "expand everything"],
  ["ctrl+-", "undo typing"],
  ["ctrl+l", "redraw"],
  ["ctrl+z", "suspend"],
  ["ctrl+c", "clear, then exit"],
];
