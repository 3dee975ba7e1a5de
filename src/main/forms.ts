// Holds a subcommand's arguments to the forms in its help, such as `skills add SOURCE [NAME...]`.
import { UsageError } from "../base/errors.ts";
import { oneOf, type Subcommand } from "./cli.ts";

/** One word of a form: an action such as `login|logout`, or in capitals a place for any argument. */
interface Slot {
  actions?: string[];
  optional: boolean;
  repeats: boolean;
  mayBeBlank: boolean;
}

function slotsOf(form: string): Slot[] {
  const withoutFlags = form.replace(/ --\w*( \S+=\S+)?| < \w+/g, "");
  return withoutFlags
    .split(" ")
    .slice(1)
    .map((word) => ({
      actions: /[a-z]/.test(word) ? word.match(/[a-z-]+/g)! : undefined,
      optional: word.startsWith("["),
      repeats: word.includes("..."),
      // A blank is most often a shell's unset variable, and would stand for this folder or for any id.
      mayBeBlank: word.startsWith("[") || word === "VALUE",
    }));
}

const fits = (slots: Slot[], args: string[]) =>
  (args.length <= slots.length || slots.some(({ repeats }) => repeats)) &&
  slots.every(({ actions, optional, mayBeBlank }, at) =>
    args[at] === undefined ? optional : (actions?.includes(args[at]) ?? (mayBeBlank || args[at].trim() !== "")),
  );

/** The arguments are not repeated in the error, since one too many may be a secret. */
export async function checkArguments(name: string, { usage }: Subcommand, args: string[]): Promise<void> {
  const forms = Object.keys(usage);
  if (forms.some((form) => fits(slotsOf(form), args))) return;
  const actionsOf = (form: string) => slotsOf(form)[0]?.actions ?? [];
  const actions = [...new Set(forms.flatMap(actionsOf))];
  const action = args[0] !== undefined && actions.length > 0 && (await oneOf(args[0], actions, `snaffle ${name}`));
  const meant = forms.filter((form) => !action || actionsOf(form).includes(action));
  const about = meant.length === 1 ? ` (${usage[meant[0]!]})` : "";
  const orPrompt = args.length > 0 && !action ? " If that is a prompt, put -- before it." : "";
  throw new UsageError(`Write: snaffle ${meant.join(", or snaffle ")}${about}.${orPrompt}`);
}
