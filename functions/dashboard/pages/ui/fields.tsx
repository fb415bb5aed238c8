import { type ComponentProps, type ReactElement, type ReactNode, useId } from "react";

export interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: string;
  value: string;
  onChange(value: string): void;
}

type Control<Tag extends "input" | "textarea"> = Omit<ComponentProps<Tag>, "value" | "onChange">;

interface Wiring {
  id: string;
  value: string;
  onChange(event: { target: { value: string } }): void;
  "aria-describedby"?: string;
  "aria-invalid": boolean;
}

function Labelled(props: FieldProps & { children(wiring: Wiring): ReactNode }): ReactElement {
  const { label, hint, error, value, onChange, children } = props;
  const id = useId();
  const note = error ?? hint;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        value,
        onChange: (event) => onChange(event.target.value),
        "aria-describedby": note ? `${id}-note` : undefined,
        "aria-invalid": error !== undefined,
      })}
      {note && (
        <small
          id={`${id}-note`}
          className={error ? "bad-text" : undefined}
          role={error ? "alert" : undefined}
        >
          {note}
        </small>
      )}
    </div>
  );
}

/** Tags, URLs and keys are case-sensitive, and a spell checker may send what it sees to its maker. */
export const VERBATIM = { autoComplete: "off", autoCapitalize: "off", autoCorrect: "off", spellCheck: false };

export function TextField(props: FieldProps & Control<"input">): ReactElement {
  const { label, hint, error, value, onChange, ...input } = props;
  return (
    <Labelled {...{ label, hint, error, value, onChange }}>
      {(wiring) => <input {...VERBATIM} {...input} {...wiring} />}
    </Labelled>
  );
}

export function TextArea(props: FieldProps & Control<"textarea">): ReactElement {
  const { label, hint, error, value, onChange, ...textarea } = props;
  return (
    <Labelled {...{ label, hint, error, value, onChange }}>
      {(wiring) => <textarea {...VERBATIM} {...textarea} {...wiring} />}
    </Labelled>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: Value;
  /** Each value's label, in order. */
  options: Record<Value, string>;
  onChange(value: NoInfer<Value>): void;
}

export function SelectField<Value extends string>(
  props: ChoiceProps<Value> & Pick<FieldProps, "hint" | "error">,
): ReactElement {
  const { options, onChange, ...field } = props;
  // A value from a link may be none of the choices, and must not look like the first.
  const choices = Object.hasOwn(options, field.value) ? options : { ...options, [field.value]: field.value };
  return (
    <Labelled {...field} onChange={(value) => onChange(value as Value)}>
      {(wiring) => (
        <select {...wiring}>
          {Object.entries<string>(choices).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

/** Radio buttons drawn as one switch. */
export function Segments<Value extends string>({
  label,
  value,
  options,
  onChange,
}: ChoiceProps<Value>): ReactElement {
  const name = useId();
  return (
    <div className="segments" role="radiogroup" aria-label={label}>
      {Object.entries<string>(options).map(([option, text]) => (
        <label key={option}>
          <input
            type="radio"
            name={name}
            checked={option === value}
            onChange={() => onChange(option as Value)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}

interface CheckboxProps {
  label: string;
  value: boolean;
  onChange(checked: boolean): void;
}

export function Checkbox({ label, value, onChange }: CheckboxProps): ReactElement {
  return (
    <label className="checkbox">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}
