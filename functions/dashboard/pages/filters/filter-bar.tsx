import { type ReactElement, type ReactNode, type Ref, useState } from "react";
import { Form } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";

interface FilterBarProps {
  /** Those that are set. */
  filters: object;
  ref?: Ref<HTMLFormElement>;
  children: ReactNode;
}

/** On a phone the fields are folded away, so that the list is on the first screen. */
export function FilterBar({ filters, ref, children }: FilterBarProps): ReactElement {
  const [isOpen, setOpen] = useState(false);
  const count = Object.keys(filters).length;
  return (
    <>
      <button type="button" className="filter-toggle" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="sliders" /> Filters{count > 0 && ` (${count} set)`}
      </button>
      <Form ref={ref} className="filter-bar" onSubmit={() => {}}>
        {children}
      </Form>
    </>
  );
}
