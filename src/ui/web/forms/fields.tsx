// An object's schema as labelled fields, and groups of them.
import type { ComponentChildren } from "preact";
import { useId, useState } from "preact/hooks";
import { Button, isComposing } from "../kit/controls.tsx";
import { controlFor, type FieldProps, labelOf, type Schema, type Values } from "./controls.tsx";

function Adder({ label, onAdd }: { label: string; onAdd(name: string): void }) {
  const [name, setName] = useState("");
  const add = () => void (name.trim() && (onAdd(name.trim()), setName("")));
  return (
    <div class="row adder">
      <input
        aria-label={`A new name in ${label}`}
        placeholder="Name"
        value={name}
        onInput={({ currentTarget }) => setName(currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && !isComposing(event) && (event.preventDefault(), add())}
      />
      <Button icon="plus" label={`Add to ${label}`} onClick={add}>
        Add
      </Button>
    </div>
  );
}

/** The fields of an object: those that its schema names, and then those that the user has. */
export function Fields(props: FieldProps<Values>) {
  const { schema, value = {}, fallback, onChange } = props;
  const { properties = {}, additionalProperties: other, required } = schema;
  // A group that may be left out asks for nothing until it has been begun.
  const inUse = props.required || Object.values(value).some((each) => each !== undefined);
  const set = (key: string, next: unknown) => onChange({ ...value, [key]: next });
  const remove = (key: string) => onChange(Object.fromEntries(Object.entries(value).filter(([each]) => each !== key)));
  const field = (name: string, rule: Schema, onRemove?: () => void) => (
    <Field
      key={name}
      {...{ name, onRemove }}
      schema={rule}
      value={value[name]}
      fallback={fallback?.[name] ?? rule.default}
      required={inUse && required?.includes(name) && fallback?.[name] === undefined && rule.default === undefined}
      onChange={(next) => set(name, next)}
    />
  );
  return (
    <>
      {Object.entries(properties).map(([name, rule]) => field(name, rule))}
      {typeof other === "object" && (
        <>
          {Object.keys(value).map((name) => !Object.hasOwn(properties, name) && field(name, other, () => remove(name)))}
          <Adder label={labelOf(props)} onAdd={(name) => Object.hasOwn(value, name) || set(name, undefined)} />
        </>
      )}
    </>
  );
}

const isGroup = ({ properties, additionalProperties }: Schema) =>
  !!properties || typeof additionalProperties === "object";

function Field(props: FieldProps): ComponentChildren {
  const { schema, required, onRemove } = props;
  const id = useId();
  const label = labelOf(props);
  const remover = onRemove && <Button icon="trash" label={`Remove ${label}`} onClick={onRemove} />;
  if (isGroup(schema))
    return (
      <fieldset class={onRemove && "card"} aria-label={label}>
        <div class="row legend">
          <strong>{label}</strong>
          <span class="grow muted small">{schema.description}</span>
          {remover}
        </div>
        <Fields {...(props as FieldProps<Values>)} />
      </fieldset>
    );
  const Control = controlFor(props);
  return (
    <div class={`setting ${schema.contentMediaType ? "wide" : ""}`}>
      <div>
        <label id={`${id}-label`} for={id}>
          {label}
        </label>
        <p id={`${id}-about`} class="muted small">
          {schema.description?.split("`").map((part, at) => (at % 2 ? <code>{part}</code> : part))}
        </p>
      </div>
      <div class="row">
        <Control {...props} shared={{ id, required, "aria-describedby": `${id}-about` }} />
        {remover}
      </div>
    </div>
  );
}
