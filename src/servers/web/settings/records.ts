// The panels for what snaffle keeps on the user's behalf: secrets, saved answers, notes and trust.
import { UsageError } from "../../../base/errors.ts";
import * as T from "../../../base/json-schema.ts";
import { storedSecrets } from "../../../config/secret-store.ts";
import { wantsView } from "../../../config/trust.ts";
import { policyFor } from "../../../engine/gate/rules/policy.ts";
import { edit, undated } from "../../../features/memory/edit.ts";
import { notesFile, readNotes } from "../../../features/memory/notes.ts";
import { removeSecret, storeSecret } from "../../../features/secrets/manage.ts";
import type { Page } from "./page.ts";

const secrets: Page["show"] = ({ places }) => {
  const stored = storedSecrets(places);
  const value = T.String({ writeOnly: true });
  return {
    about: "Settings refer to these by name. A value can be replaced, and is never shown again.",
    items: [...stored].map(([name, { renewal, value: secret }]) => ({
      name,
      detail: `secret:${name}`,
      tag: renewal && "sign-in",
      actions: [
        {
          label: "Replace",
          input: T.Object({ value }),
          basis: secret,
          run: (input) => storeSecret(places, name, `${input.value}`),
        },
        { label: "Remove", confirm: `Delete ${name} for good?`, basis: secret, run: () => removeSecret(places, name) },
      ],
    })),
    actions: [
      {
        label: "Add a secret",
        input: T.Object({ name: T.String(), value }),
        run(input) {
          if (stored.has(`${input.name}`)) throw new UsageError(`${input.name} is there already. Replace it instead.`);
          return storeSecret(places, `${input.name}`, `${input.value}`);
        },
      },
    ],
  };
};

const rules: Page["show"] = async ({ places }) => {
  const policy = policyFor(places);
  return {
    about: "Your “always” answers in this project. The rules that you write are under Safety.",
    items: (await policy.rules()).map(({ rule, decision }) => ({
      name: rule,
      tag: decision,
      actions: [{ label: "Forget", basis: decision, run: () => policy.forget(rule).then(() => `Forgot ${rule}.`) }],
    })),
  };
};

const memory: Page["show"] = (context) => {
  const input = T.Object({ note: T.String({ contentMediaType: "text/plain", description: "One short fact" }) });
  const change = (note: unknown, forget?: string) =>
    edit(context, { current: { passing: [], written: [] }, record() {} }, { note: `${note}`, forget });
  return {
    about: "Notes that each session in this project starts with.",
    items: [...new Set(readNotes(notesFile(context.places)))].map((note) => ({
      name: undated(note),
      tag: note.slice(0, -undated(note).length).trim(),
      actions: [
        {
          label: "Edit",
          input,
          values: { note: undated(note) },
          basis: note,
          run: (given) => change(given.note, note),
        },
        { label: "Forget", confirm: "Forget this note?", basis: note, run: () => change("", note) },
      ],
    })),
    actions: [{ label: "Add a note", input, run: (given) => change(given.note) }],
  };
};

const trust: Page["show"] = ({ places, config: { request, pending, trusted } }) => {
  const granted = request.wants.filter((want) => !pending.includes(want));
  const listed = (text: string, wants: typeof pending) =>
    wants.length > 0 ? [{ type: "text", text, markdown: true } as const, wantsView(wants)] : [];
  return {
    about: `${places.workspace} is ${trusted ? "" : "not "}trusted.${request.wants[0] ? "" : " Its files ask for nothing that needs trust."}`,
    views: [...listed("Its files want to:", pending), ...listed("It may:", granted)],
    actions: [
      ...(pending.length > 0 ? [{ label: "Trust this folder", command: "trust" }] : []),
      ...(trusted || granted.length > 0 ? [{ label: "Take the trust back", command: "trust revoke" }] : []),
    ],
  };
};

export const RECORD_PAGES: Page[] = [
  { name: "secrets", title: "Secrets", group: "Configuration", show: secrets },
  { name: "rules", title: "Saved rules", group: "This project", show: rules },
  { name: "memory", title: "Memory", group: "This project", show: memory },
  { name: "trust", title: "Trust", group: "This project", show: trust },
];
