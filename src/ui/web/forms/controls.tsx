// A control for each kind of value that a JSON Schema can describe. An empty one gives `undefined`.
import { useState } from "preact/hooks";
import { attempt } from "../../../base/attempt.ts";
import { Button } from "../kit/controls.tsx";

export type Values = Record<string, unknown>;

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: readonly unknown[];
  examples?: readonly string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  writeOnly?: boolean;
  contentMediaType?: string;
}

export interface FieldProps<Value = unknown> {
  name: string;
  schema: Schema;
  value?: Value;
  /** What holds while it is empty. */
  fallback?: Value;
  required?: boolean;
  onChange(value: unknown): void;
  /** Set for an entry that the user has named. */
  onRemove?(): void;
}
type ControlProps = FieldProps & { shared: { id: string; "aria-describedby"?: string; required?: boolean } };

const HIDDEN = "(hidden)";
const textOf = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
const linesOf = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

/** snaffle's own titles complete "must be …", and so are no labels. */
export function labelOf({ name, schema: { title = "" }, onRemove }: FieldProps): string {
  if (onRemove) return name;
  if (/^[A-Z]/.test(title)) return title;
  const words = name.replace(/[_-]|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return words.replace(/\b(api|url|usd|mb|json|ca|id|gpu)\b|^./g, (part) => part.toUpperCase());
}

/** How a value is typed. What cannot be read stays text, for the daemon to refuse in its own words. */
function notationFor({ name, schema, value }: FieldProps) {
  const types = [schema.type].flat();
  if (schema.items?.type === "string" && !/\\n|\{"secretRef"/.test(textOf(value)))
    return { rows: 2, hint: "One on each line", show: (list: unknown) => [list].flat().join("\n"), read: linesOf };
  if (types.includes("string") || schema.writeOnly) {
    const long = schema.contentMediaType || name.endsWith("prompt") || textOf(value).includes("\n");
    return { rows: long ? 5 : 0, show: textOf, read: (text: string) => (long ? text : text.trim()) };
  }
  const isNumber = types.includes("number") || types.includes("integer");
  return {
    rows: isNumber ? 0 : 2,
    hint: isNumber ? "" : "JSON",
    show: textOf,
    // A number that would lose digits is not read as one.
    read: (text: string) =>
      attempt(() =>
        JSON.parse(text, (_, part) =>
          Math.abs(part) > Number.MAX_SAFE_INTEGER && typeof part === "number" ? text : part,
        ),
      ) ?? text,
  };
}

function Text(props: ControlProps) {
  const { schema, value, fallback, onChange, shared } = props;
  const { rows, hint, show, read } = notationFor(props);
  // What was typed stays as it was typed, for as long as it stands for the value.
  const [typed, setTyped] = useState<{ text: string; value: unknown }>();
  function onInput({ currentTarget: { value: text } }: { currentTarget: { value: string } }): void {
    const next = { text, value: text.trim() ? read(text) : undefined };
    setTyped(next);
    onChange(next.value);
  }
  const text = typed && typed.value === value ? typed.text : show(value);
  const common = { ...shared, value: text, placeholder: show(fallback) || hint, onInput, spellcheck: false };
  if (rows) return <textarea {...common} rows={Math.min(20, Math.max(rows, text.split("\n").length))} />;
  return (
    <>
      <input {...common} autocomplete="off" autocapitalize="off" list={schema.examples && `${shared.id}-list`} />
      {schema.examples && (
        <datalist id={`${shared.id}-list`}>
          {schema.examples.map((each) => (
            <option value={each} />
          ))}
        </datalist>
      )}
    </>
  );
}

/** The page never has a saved secret, so the field is empty, and says what stands behind it. */
function Secret({ value, fallback, onChange, shared, ...props }: ControlProps) {
  const isTyped = (given: unknown): given is string => typeof given === "string" && given !== HIDDEN;
  const [before, setBefore] = useState<unknown>();
  const standing = isTyped(value) ? undefined : (value ?? fallback);
  const { secretRef = "Saved", prefix = "" } = (standing ?? {}) as Record<string, string>;
  function onInput({ currentTarget: { value: text } }: { currentTarget: { value: string } }): void {
    if (!isTyped(value)) setBefore(value);
    onChange(text || before);
  }
  return (
    <div class="row">
      <input
        {...shared}
        class="grow"
        type="password"
        autocomplete="new-password"
        required={shared.required && !standing}
        value={isTyped(value) ? value : ""}
        placeholder={standing ? `${prefix}${secretRef}. Type to replace it` : ""}
        onInput={onInput}
      />
      {value !== undefined && !isTyped(value) && !props.onRemove && (
        <Button icon="trash" label={`Clear ${labelOf({ ...props, onChange })}`} onClick={() => onChange(undefined)} />
      )}
    </div>
  );
}

function Select({ schema, value, fallback, onChange, shared }: ControlProps) {
  const options = [...new Set([undefined, ...(schema.enum ?? [true, false]), value])];
  const words = (option: unknown) => (typeof option === "boolean" ? (option ? "on" : "off") : textOf(option));
  return (
    <select
      {...shared}
      class={value === undefined ? "muted" : ""}
      value={words(value)}
      onChange={({ currentTarget }) => onChange(options[currentTarget.selectedIndex])}
    >
      {options.map((option, at) => (
        <option value={words(option)}>
          {at > 0 ? words(option) : fallback === undefined ? "not set" : `${words(fallback)}, by default`}
        </option>
      ))}
    </select>
  );
}

function Checks({ schema, value, onChange, shared: { id } }: ControlProps) {
  const chosen: unknown[] = [value ?? []].flat();
  function toggle(option: unknown): void {
    const next = chosen.includes(option) ? chosen.filter((each) => each !== option) : [...chosen, option];
    onChange(next.length > 0 ? next : undefined);
  }
  return (
    <div class="row wrap" role="group" aria-labelledby={`${id}-label`}>
      {[...new Set([...schema.items!.enum!, ...chosen])].map((option) => (
        <label class="check">
          <input type="checkbox" checked={chosen.includes(option)} onChange={() => toggle(option)} /> {textOf(option)}
        </label>
      ))}
    </div>
  );
}

export function controlFor({ schema, value, fallback }: FieldProps) {
  if (schema.writeOnly || value === HIDDEN || fallback === HIDDEN) return Secret;
  if (schema.enum || schema.type === "boolean") return Select;
  return schema.items?.enum ? Checks : Text;
}
